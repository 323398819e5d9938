package wire

import "time"

// A Stamp is the low 32 bits of a node's clock, in microseconds. It means something only to that node.
type Stamp uint32

// StampOf returns the stamp of a time.
func StampOf(t time.Duration) Stamp { return Stamp(t / time.Microsecond) }

// Age returns how long before now the stamp was made.
func (s Stamp) Age(now time.Duration) time.Duration {
	return time.Duration(int32(StampOf(now)-s)) * time.Microsecond
}

// Unwrap returns the number nearest to near whose low 16 bits are low.
func Unwrap(low uint16, near int64) int64 { return near + int64(int16(low-uint16(near))) }

// A Header opens every Input and Snapshot.
type Header struct {
	Sequence uint16
	Stamp    Stamp // when it was sent
	Echo     Stamp // the peer's newest stamp, plus the time that it was held here; 0 if none
}

func (h *Header) code(c *Codec) {
	number(c, &h.Sequence, 2)
	number(c, &h.Stamp, 4)
	number(c, &h.Echo, 4)
}

// RoundTrip returns the round trip that a header ends by arriving now, if it tells of one.
func (h *Header) RoundTrip(now time.Duration) (time.Duration, bool) {
	age := h.Echo.Age(now)
	return max(0, age), h.Echo != 0 && age > -time.Millisecond // rounding can take a very short trip below zero
}

// window is how many sequence numbers a Link remembers.
const window = 64

// A Link numbers one end's datagrams and weeds out the duplicates among the other end's.
type Link struct {
	next uint16

	newest  uint16 // of the peer's
	seen    uint64 // bit n is set if newest-n has arrived
	stamp   Stamp  // of newest
	heardAt time.Duration
}

// Header returns the header of the next datagram.
func (l *Link) Header(now time.Duration) Header {
	h := Header{Sequence: l.next, Stamp: StampOf(now)}
	l.next++
	if l.seen != 0 {
		h.Echo = l.stamp + StampOf(now-l.heardAt)
	}
	return h
}

// Accept reports whether a datagram is new. One too old to tell counts as a duplicate.
func (l *Link) Accept(now time.Duration, h Header) bool {
	ahead := int(int16(h.Sequence - l.newest))
	switch {
	case l.seen == 0 || ahead > 0:
		l.seen = l.seen<<max(0, ahead) | 1
		l.newest, l.stamp, l.heardAt = h.Sequence, h.Stamp, now
	case -ahead >= window || l.seen&(1<<-ahead) != 0:
		return false
	default:
		l.seen |= 1 << -ahead
	}
	return true
}
