package world

import (
	"math"
	"time"

	"github.com/disparity/disparity/cmd/internal/netcode"
)

const (
	// WalkSpeed is a walker's top speed, m/s.
	WalkSpeed = 5.0
	// CarSpeed is a car's top speed, m/s.
	CarSpeed = 10.0
	// CarTurn is how fast a car turns at full lock, radians a second.
	CarTurn = 1.5

	walkAcceleration = 40.0 // m/s²: a full reversal takes a quarter of a second
	carAcceleration  = 5.0
)

// A Body is all of a player that movement depends on.
type Body struct {
	Position, Velocity Vec
	Heading            float64 // of a car, radians
	Leg                uint8   // the waypoint that a patrol is making for
	Life               uint8   // counts deaths and respawns: even is alive
}

// Alive reports whether a life count is that of a living player.
func Alive(life uint8) bool { return life%2 == 0 }

// Step returns the body after dt seconds under a valid command. It knows of
// walls but not of other players, whom a client cannot predict.
func Step(b Body, c Command, dt float64) Body {
	if !Alive(b.Life) {
		return b
	}
	if c.Mode == Follow {
		b.patrol(c, dt)
	} else {
		before := b.Velocity
		if c.Mode == Drive {
			b.drive(c, dt)
		} else {
			b.walk(c, dt)
		}
		b.Position = b.Position.Along(before.Add(b.Velocity), dt/2) // exact at constant acceleration
		b.Leg = noLeg
	}
	b.Confine()
	return b.Rounded()
}

func (b *Body) walk(c Command, dt float64) {
	wish := limit(Vec{X: float64(c.X), Y: float64(c.Y)}, Full).Scale(WalkSpeed / Full)
	b.Velocity = b.Velocity.Add(limit(wish.Sub(b.Velocity), walkAcceleration*dt))
}

func (b *Body) drive(c Command, dt float64) {
	speed := b.Velocity.Dot(Direction(b.Heading))
	speed += max(-carAcceleration*dt, min(carAcceleration*dt, float64(c.Y)/Full*CarSpeed-speed))
	b.Heading = math.Remainder(b.Heading+float64(c.X)/Full*CarTurn*dt, 2*math.Pi)
	b.Velocity = Direction(b.Heading).Scale(speed)
}

// Acceleration returns that of a step from one velocity to another. A change
// that no legs or engine could make is an impact or a patrol's turn: it is over
// at once, so it counts as none, lest a client carry it on.
func Acceleration(from, to Vec, dt float64) Vec {
	a := to.Sub(from).Scale(1 / dt)
	if a.Length() > 1.01*walkAcceleration {
		return Vec{}
	}
	return a
}

func limit(v Vec, most float64) Vec {
	if length := v.Length(); length > most {
		return v.Scale(most / length)
	}
	return v
}

// Rounded returns b at the precision of the wire. Every step ends with it, so
// a client that replays from a received body gets the server's very numbers.
func (b Body) Rounded() Body {
	round := func(x float64) float64 { return float64(float32(x)) }
	b.Position = Vec{X: round(b.Position.X), Y: round(b.Position.Y)}
	b.Velocity = Vec{X: round(b.Velocity.X), Y: round(b.Velocity.Y)}
	b.Heading = round(b.Heading)
	return b
}

// Physics lends Step to an own method.
func Physics(tick time.Duration) netcode.Physics {
	dt := tick.Seconds()
	return netcode.Physics{Tick: tick, Step: func(b netcode.Body, in netcode.Input) netcode.Body {
		return Step(BodyOf(b), commandOf(in), dt).Netcode()
	}}
}

// Netcode returns b as an own method holds it.
func (b Body) Netcode() netcode.Body {
	return netcode.Body{Position: b.Position, Velocity: b.Velocity, Epoch: uint32(b.Life), Rest: [2]float64{b.Heading, float64(b.Leg)}}
}

// BodyOf is the inverse of Body.Netcode.
func BodyOf(b netcode.Body) Body {
	return Body{Position: b.Position, Velocity: b.Velocity, Life: uint8(b.Epoch), Heading: b.Rest[0], Leg: uint8(b.Rest[1])}
}
