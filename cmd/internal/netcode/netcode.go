// Package netcode holds the methods by which a game client decides where to
// draw an entity: remote methods for other players, own methods for the player's.
//
// It knows nothing of any game. Positions are in any unit, and every method is
// a state machine that is handed the time. docs/methods.md describes each one.
// To add a method, write its file and list it in the registry in registry.go.
package netcode

import "time"

// A State is what the server said about an entity.
type State struct {
	Time         time.Duration // server time at which it held
	Position     Vec
	Velocity     Vec // units a second
	Acceleration Vec // units a second squared

	// Epoch changes whenever the entity teleports, and nothing is blended
	// across a change. It is a count, not a flag, so that it survives loss.
	Epoch uint32

	// Contract is the path that the entity has promised to follow, or nil.
	Contract Contract
}

// A Contract is path code that server and client share.
type Contract interface {
	// Follow returns the position and velocity after d on the path, starting at from.
	Follow(from Vec, d time.Duration) (position, velocity Vec)
}

// A Moment is what a client knows of the time and of its link, from the game's
// own traffic. A ServerClock produces it.
type Moment struct {
	Local    time.Duration // the client's own clock
	Server   time.Duration // estimate of the server's present time
	Latency  time.Duration // estimate of the one-way delay: half the round trip
	Heard    time.Duration // server time of the newest snapshot, whatever it held
	Interval time.Duration // nominal time between snapshots
	Jitter   time.Duration // standard deviation of the snapshots' delay
	Loss     float64       // share of snapshots lost, 0 to 1
}

// Arriving returns the server time of a snapshot that would typically arrive now.
func (m Moment) Arriving() time.Duration { return m.Server - m.Latency }

// A View is what a method shows in one frame.
type View struct {
	Position Vec
	Time     time.Duration // the server time that Position claims to show
	Epoch    uint32        // the epoch that Position belongs to
}

// A Remote method places one entity that somebody else controls.
type Remote interface {
	// Receive takes a state on arrival. States may be duplicated, reordered or missing.
	Receive(now Moment, s State)
	// Show returns what to draw now, or false before the first state.
	Show(now Moment) (View, bool)
}

// An Input is one tick's controls, in an encoding of the game's choice.
type Input uint32

// A Body is everything that the game's movement code needs to carry on.
type Body struct {
	Position, Velocity Vec
	Epoch              uint32     // as in State
	Rest               [2]float64 // the game's own, such as a heading

	// Yielding, in a confirmed body, says that a lenient server is steering it
	// to where the client predicts it, so a mismatch is not the client's to mend.
	Yielding bool
}

// Physics is the movement code that the server runs, lent to an own method.
type Physics struct {
	Tick time.Duration          // length of one step; tick n is at server time n × Tick
	Step func(Body, Input) Body // advances a body by one tick
}

// An Own method places the entity that this client controls.
type Own interface {
	// Apply takes the input that the server will apply at tick. Ticks are
	// consecutive, from the one after the first confirmed.
	Apply(tick int64, in Input)
	// Confirm takes the server's body at tick, which may be duplicated or
	// stale. It returns how far that moved the prediction; 0 if it stood.
	Confirm(now Moment, tick int64, b Body) (correction float64)
	// Show returns what to draw now, or false before the first confirmation.
	// Behind says by what share of a tick the frame precedes the newest input's tick.
	Show(now Moment, behind float64) (View, bool)
	// Body returns the newest body, without any smoothing.
	Body() Body
}
