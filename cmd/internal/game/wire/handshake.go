package wire

import (
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// The longest texts, in bytes.
const (
	MaxName       = 32
	MaxSession    = 64
	MaxTimeSource = 128
)

// The limits of a tick's length.
const (
	ShortestTick = time.Second / 256
	LongestTick  = time.Second / 10
)

// HelloSize is the size to which a Hello is padded. Every answer is smaller,
// so a Hello with a forged address costs its sender more than its victim.
const HelloSize = 256

// A Cookie is the server's proof that a client can hear at its address.
type Cookie [2]uint64

// A Hello asks to join: first with no cookie, then with the Challenge's.
// Version and Nonce keep their places in every version of the protocol.
type Hello struct {
	Version uint8
	Nonce   uint64 // tells this attempt from any other
	Cookie  Cookie
	Stamp   Stamp
	Name    string
	Resume  bool // the client is in the match, and its address may have changed
}

func (*Hello) kind() Kind { return KindHello }

func (m *Hello) code(c *Codec) {
	c.require(!c.reading || len(c.in) >= HelloSize-1-checksumSize)
	number(c, &m.Version, 1)
	number(c, &m.Nonce, 8)
	if m.Version == Version {
		m.Cookie.code(c)
		number(c, &m.Stamp, 4)
		c.text(&m.Name, MaxName)
		c.flag(&m.Resume)
	}
	if c.reading {
		c.in = nil
	} else {
		c.out = append(c.out, make([]byte, HelloSize-checksumSize-len(c.out))...)
	}
}

func (k *Cookie) code(c *Codec) {
	number(c, &k[0], 8)
	number(c, &k[1], 8)
}

// A Challenge answers a Hello that has no valid cookie.
type Challenge struct {
	Nonce  uint64
	Cookie Cookie
}

func (*Challenge) kind() Kind { return KindChallenge }

func (m *Challenge) code(c *Codec) {
	number(c, &m.Nonce, 8)
	m.Cookie.code(c)
}

// A Reason says why a client may not join.
type Reason uint8

// The reasons for a Refusal.
const (
	WrongVersion Reason = iota + 1
	MatchFull
	NameTaken
	BadName
	Forgotten // there is nothing to resume
)

// A Refusal turns a Hello down. It is the same in every version of the protocol.
type Refusal struct {
	Nonce   uint64
	Version uint8 // the server's
	Reason  Reason
}

func (*Refusal) kind() Kind { return KindRefusal }

func (m *Refusal) code(c *Codec) {
	number(c, &m.Nonce, 8)
	number(c, &m.Version, 1)
	number(c, &m.Reason, 1)
}

// A Welcome admits a client and tells it the rules of the match.
type Welcome struct {
	Nonce         uint64
	Echo          Stamp // of the Hello, for a first round trip
	Token         Key
	ID            uint8
	Tick          int64 // in full: later messages carry its low 16 bits
	TickLength    time.Duration
	SnapshotEvery uint16 // ticks

	Shooting, Projectiles, Lenient bool

	Session string
	// TimeSource is what the server's probe syncs to, for the client's probe
	// alone: ":PORT" on the server's own machine, "HOST:PORT", or empty.
	TimeSource string
}

func (*Welcome) kind() Kind { return KindWelcome }

func (m *Welcome) code(c *Codec) {
	number(c, &m.Nonce, 8)
	number(c, &m.Echo, 4)
	number(c, &m.Token, 4)
	number(c, &m.ID, 1)
	number(c, &m.Tick, 4)
	number(c, &m.TickLength, 4)
	number(c, &m.SnapshotEvery, 2)
	c.flag(&m.Shooting)
	c.flag(&m.Projectiles)
	c.flag(&m.Lenient)
	c.text(&m.Session, MaxSession)
	c.text(&m.TimeSource, MaxTimeSource)
	c.require(m.TickLength >= ShortestTick && m.TickLength <= LongestTick && m.SnapshotEvery > 0)
	c.require(printable(m.Session) && printable(m.TimeSource))
}

// A Bye ends a connection, from either side.
type Bye struct{}

func (*Bye) kind() Kind  { return KindBye }
func (*Bye) code(*Codec) {}

// CheckName reports why text cannot be a name of at most the given size.
func CheckName(text string, most int) error {
	switch {
	case strings.TrimSpace(text) == "":
		return errors.New("it is empty")
	case len(text) > most:
		return fmt.Errorf("it is longer than %d bytes", most)
	case !printable(text):
		return errors.New("it holds a character that cannot be printed")
	}
	return nil
}

func printable(text string) bool {
	return utf8.ValidString(text) && !strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) })
}
