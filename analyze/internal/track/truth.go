// Package track measures one shown track against the server's: its disparity,
// lag, smoothness and worst moments. Times are seconds on the session's axis.
package track

import (
	"math"
	"sort"

	"github.com/disparity/disparity/analyze/internal/align"
)

const (
	// MaxGap is the longest time between two samples that a track continues across.
	MaxGap = 1.0
	// sameInstant absorbs the rounding of times.
	sameInstant = 6e-7
)

// A Point is one sample of the truth.
type Point struct {
	T float64
	Vector
	velocity     [3]float32 // derived from positions
	speed, accel float32
	Continues    bool // to the next point
}

func (p *Point) direction() Vector {
	return Vector{float64(p.velocity[0]), float64(p.velocity[1]), float64(p.velocity[2])}
}

// An Input is an action and when it began. Action indexes the session's list.
type Input struct {
	T      float64
	Action int
}

// Truth is the server's track of one entity.
type Truth struct {
	Entity string
	Points []Point
	Inputs []Input   // in order
	Jumps  []float64 // when it teleported or spawned, in order

	// Typical is the median speed while moving, and Top its 99th percentile;
	// TopAccel is that of acceleration. All are 0 for a still entity.
	Typical, Top, TopAccel float64
	// Still is the speed up to which the entity counts as standing, and Pace the
	// speed that a snap is judged by. SetScale sets them.
	Still, Pace float64

	Guessed       int  // teleports that no record announced
	Replaced      int  // samples that a later one for the same instant or tick changed
	Rewound       bool // its time ran backwards by over a second
	WrongVelocity bool // the logged velocity does not fit the positions, and was not used

	// Logged is the velocity at each point, if every sample has one and the Builder keeps them.
	Logged []Vector

	rate  float64     // points a second
	ticks align.Curve // from the tick line to time; empty if that is the axis's own curve
}

// SetScale judges stillness against pace, the typical speed of the session's
// moving entities, so that no threshold depends on the unit.
func (t *Truth) SetScale(pace float64) {
	t.Still = max(0.05*t.Typical, 1e-3*pace, 1e-6)
	if t.Pace = t.Typical; t.Typical <= t.Still {
		t.Pace = pace
	}
}

// A Cursor reads the truth, and is quickest at instants close to the last.
type Cursor struct {
	points []Point
	rate   float64
	i      int
	share  float64 // of the way from point i to the next
}

// Cursor returns a cursor at the start.
func (t *Truth) Cursor() Cursor { return Cursor{points: t.Points, rate: t.rate} }

// Seek moves to an instant, and returns the position there if it is known.
func (c *Cursor) Seek(t float64) (Vector, bool) {
	points, i := c.points, c.i
	if i+2 < len(points) && t >= points[i+1].T {
		i++
	}
	if i+1 >= len(points) || !(t >= points[i].T && t < points[i+1].T && points[i].Continues) {
		return c.search(t)
	}
	a, b := &points[i], &points[i+1]
	c.i, c.share = i, (t-a.T)/(b.T-a.T)
	return Vector{a.X + (b.X-a.X)*c.share, a.Y + (b.Y-a.Y)*c.share, a.Z + (b.Z-a.Z)*c.share}, true
}

func (c *Cursor) search(t float64) (Vector, bool) {
	points, last := c.points, len(c.points)-1
	if last < 0 || !(t >= points[0].T-sameInstant && t <= points[last].T+sameInstant) {
		return Vector{}, false
	}
	// Ticks are nearly even, so arithmetic mostly finds the place.
	i := min(max(c.i+int((t-points[c.i].T)*c.rate+1e9)-1e9, 0), last)
	if i > 0 && t < points[i].T {
		i--
	} else if i < last && t >= points[i+1].T {
		i++
	}
	if i > 0 && t < points[i].T || i < last && t >= points[i+1].T {
		i = sort.Search(last, func(j int) bool { return points[j+1].T > t })
	}
	a := &points[i]
	c.i, c.share = i, 0
	switch {
	case a.Continues && t > a.T:
		b := &points[i+1]
		c.share = (t - a.T) / (b.T - a.T)
		return a.Plus(b.Minus(a.Vector).Times(c.share)), true
	case t-a.T <= sameInstant:
		return a.Vector, true
	case i < last && points[i+1].T-t <= sameInstant:
		c.i++
		return points[i+1].Vector, true
	}
	return Vector{}, false
}

// Motion returns the speed and the size of the acceleration where the last Seek succeeded.
func (c *Cursor) Motion() (speed, accel float64) {
	a := &c.points[c.i]
	speed, accel = float64(a.speed), float64(a.accel)
	if c.share > 0 {
		b := &c.points[c.i+1]
		speed += (float64(b.speed) - speed) * c.share
		accel += (float64(b.accel) - accel) * c.share
	}
	return speed, accel
}

// velocity returns that of the point before where the last Seek succeeded.
func (c *Cursor) velocity() Vector { return c.points[c.i].direction() }

// JumpsBetween reports whether the entity teleported or spawned in a span.
func (t *Truth) JumpsBetween(from, to float64) bool { return anyBetween(t.Jumps, from, to) }

func anyBetween(sorted []float64, from, to float64) bool {
	i := sort.SearchFloat64s(sorted, from)
	return i < len(sorted) && sorted[i] <= to
}

// jumpsAlong reports whether the entity, within a span, teleported the way that moved goes.
func (t *Truth) jumpsAlong(moved Vector, from, to float64) bool {
	for _, at := range t.Jumps[sort.SearchFloat64s(t.Jumps, from):] {
		if at > to {
			break
		}
		i := sort.Search(len(t.Points), func(i int) bool { return t.Points[i].T >= at })
		if jump := t.Points[i].Minus(t.Points[i-1].Vector); moved.Dot(jump) > 0.7*moved.Length()*jump.Length() {
			return true
		}
	}
	return false
}

// InputAt returns the index of the action in force at an instant, or -1.
func (t *Truth) InputAt(at float64) int {
	i := sort.Search(len(t.Inputs), func(i int) bool { return t.Inputs[i].T > at+sameInstant })
	if i == 0 {
		return -1
	}
	return t.Inputs[i-1].Action
}

// spread returns the nth of an endless, evenly spread choice among count things.
// Unlike a stride, it cannot fall in step with the snapshots.
func spread(n, count int) int {
	_, fraction := math.Modf(0.5 + float64(n)*(math.Phi-1))
	return int(fraction * float64(count))
}
