package wire

import (
	"math"

	"github.com/disparity/disparity/cmd/internal/game/world"
)

const (
	// MaxImpacts is the most impacts in a Snapshot.
	MaxImpacts = 8
	// LifeMask selects the bits of a life count that an Entity carries.
	LifeMask = 0x0f
)

// A Snapshot is the world at one tick, for one client. It depends on no other
// datagram, and fits one even with every player in it.
type Snapshot struct {
	Header
	Tick     uint16
	Starved  uint8      // counts the ticks whose command came too late, or never
	Own      world.Body // exact, so that the client can replay from it
	Yielding bool       // lenient authority is steering Own to where the client has it
	Health   uint8      // under 128
	Entities []Entity
	Impacts  []Impact
}

// An Entity is another player's state. Parts that are zero are not sent.
type Entity struct {
	ID                               uint8
	Life                             uint8
	Position, Velocity, Acceleration Pair
	Patrolling                       bool
	Patrol                           world.Patrol
}

// An Impact is the server's verdict on a shot.
type Impact struct {
	Shooter  uint8
	Tick     uint16 // of the shot
	Victim   uint8  // or world.Nobody
	From, To Pair
}

func (*Snapshot) kind() Kind { return KindSnapshot }

func (m *Snapshot) code(c *Codec) {
	m.Header.code(c)
	number(c, &m.Tick, 2)
	number(c, &m.Starved, 1)
	codeBody(c, &m.Own)
	m.codeHealth(c)
	count(c, &m.Entities, world.MaxPlayers-1)
	for i := range m.Entities {
		m.Entities[i].code(c)
	}
	count(c, &m.Impacts, MaxImpacts)
	for i := range m.Impacts {
		impact := &m.Impacts[i]
		number(c, &impact.Shooter, 1)
		number(c, &impact.Tick, 2)
		number(c, &impact.Victim, 1)
		impact.From.code(c)
		impact.To.code(c)
	}
}

// codeHealth codes Health, with Yielding in its top bit.
func (m *Snapshot) codeHealth(c *Codec) {
	const yielding = 0x80
	both := m.Health
	if m.Yielding {
		both |= yielding
	}
	number(c, &both, 1)
	m.Health, m.Yielding = both&^yielding, both&yielding != 0
}

func codeBody(c *Codec, b *world.Body) {
	const fastest = 100 // m/s, far above any speed in the game
	c.float(&b.Position.X, world.HalfWidth)
	c.float(&b.Position.Y, world.HalfWidth)
	c.float(&b.Velocity.X, fastest)
	c.float(&b.Velocity.Y, fastest)
	c.float(&b.Heading, 4*math.Pi)
	number(c, &b.Leg, 1)
	number(c, &b.Life, 1)
}

// The bits above LifeMask say which parts follow.
const (
	hasVelocity = (LifeMask + 1) << iota
	hasAcceleration
	hasPatrol
)

func (e *Entity) code(c *Codec) {
	parts := e.Life & LifeMask
	if e.Velocity != (Pair{}) {
		parts |= hasVelocity
	}
	if e.Acceleration != (Pair{}) {
		parts |= hasAcceleration
	}
	if e.Patrolling {
		parts |= hasPatrol
	}
	number(c, &e.ID, 1)
	number(c, &parts, 1)
	e.Life, e.Patrolling = parts&LifeMask, parts&hasPatrol != 0
	e.Position.code(c)
	if parts&hasVelocity != 0 {
		e.Velocity.code(c)
	}
	if parts&hasAcceleration != 0 {
		e.Acceleration.code(c)
	}
	if e.Patrolling {
		where := e.Patrol.Route<<4 | e.Patrol.Leg&0x0f
		number(c, &where, 1)
		number(c, &e.Patrol.Pace, 1)
		e.Patrol.Route, e.Patrol.Leg = where>>4, where&0x0f
	}
}
