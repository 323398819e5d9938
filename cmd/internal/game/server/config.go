package server

import (
	"fmt"
	"maps"
	"time"

	"github.com/disparity/disparity/cmd/internal/game"
	"github.com/disparity/disparity/cmd/internal/game/client"
	"github.com/disparity/disparity/cmd/internal/game/wire"
	"github.com/disparity/disparity/probe"
)

// Node is the server's name in its log.
const Node = "server"

// A Config describes a server. Settings and Session are required.
type Config struct {
	Settings game.Settings
	Session  string
	Seed     uint64            // places the spawns
	Labels   map[string]string // for Header

	// Secret makes the handshake's cookies. On a real network it must be random.
	Secret [32]byte
	// TimeSource is passed on to the clients' probes; see client.Joined.
	TimeSource string
	// FirstTick is the tick at which the match begins.
	FirstTick int64

	// Probe takes the log. Nil logs nothing.
	Probe *probe.Probe
	// Host is the hosting player, if Settings.Hosted. Its Server is ignored,
	// and its log gains the label host=true.
	Host client.Config

	// OnShot and OnPlayer, if not nil, hear of every shot judged, and of everyone who comes or goes.
	OnShot   func(Shot)
	OnPlayer func(name string, event Event)
}

// An Event is a change in who is playing.
type Event string

// The events.
const (
	Joined   Event = "joined"
	Left     Event = "left"
	TimedOut Event = "timed out"
)

// Header returns the header of the server's log.
func (c *Config) Header() probe.Header {
	return probe.Header{
		Session: c.Session, Node: Node, Role: probe.Server, Labels: maps.Clone(c.Labels),
		Unit: game.Unit, TickRate: c.Settings.TickRate,
	}
}

// Validate reports what New would refuse, the host aside.
func (c *Config) Validate() error {
	if err := wire.CheckName(c.Session, wire.MaxSession); err != nil {
		return fmt.Errorf("%q cannot be a session's name: %w", c.Session, err)
	}
	if err := wire.CheckName(c.TimeSource, wire.MaxTimeSource); err != nil && c.TimeSource != "" {
		return fmt.Errorf("%q cannot be a time source: %w", c.TimeSource, err)
	}
	return c.Settings.Validate()
}

// A Shot is the server's verdict on one shot.
type Shot struct {
	ID, Shooter string
	Target      string        // whom the shooter meant
	Victim      string        // whom it hit; empty for nobody
	At          time.Duration // server time at which it landed
	Rewound     time.Duration // how far back the server looked

	// BehindCover says that the victim, where the server had them as the shot
	// landed, was out of the shooter's sight. Then the rest say how far they
	// had come since they were last in it, in metres and in time.
	BehindCover   bool
	CoverDistance float64
	CoverTime     time.Duration
}

// Hit reports whether the shot hit whom it was meant for, as the log has it.
func (s Shot) Hit() bool { return s.Victim != "" && s.Victim == s.Target }

// Stats say how a server has fared.
type Stats struct {
	game.Traffic
	Ticks       int64
	MissedTicks int64 // of those, the ones not begun before the next was due
	Players     int   // now
	Joins       int64
	Rejected    int64 // datagrams that were damaged, duplicated or from nobody known
	Inputs      int64 // ticks of players that called for a command
	Repeated    int64 // of those, the ones that had to repeat the last
	Shots, Hits int64
	BehindCover int64 // victims hit there
	Deaths      int64
}
