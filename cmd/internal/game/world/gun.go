package world

import (
	"math"
	"time"
)

const (
	// Health is how many hits a player takes before dying.
	Health = 5
	// Reload is the least time between a player's shots.
	Reload = 200 * time.Millisecond
	// RespawnAfter is how long the dead lie where they fell.
	RespawnAfter = 2 * time.Second
	// ProjectileSpeed is in metres a second.
	ProjectileSpeed = 30.0
	// Range is longer than any line across the arena.
	Range = 3 * HalfWidth
	// Nobody stands in for a player's id where there is no player.
	Nobody = math.MaxUint8
)

// A Target is a player as a shot meets them.
type Target struct {
	ID                 uint8
	Position, Velocity Vec
}

// Trace follows a shot along a unit direction for up to reach. It returns
// where the shot got to, whom it hit there, and whether anything stopped it.
func Trace(from, direction Vec, reach float64, targets []Target) (end Vec, victim uint8, stopped bool) {
	distance, victim := obstacle(from, direction), uint8(Nobody)
	for _, t := range targets {
		to := t.Position.Sub(from)
		along := to.Dot(direction)
		spare := Radius*Radius - (to.Dot(to) - along*along)
		if along < 0 || spare < 0 {
			continue
		}
		if d := max(0, along-math.Sqrt(spare)); d < distance {
			distance, victim = d, t.ID
		}
	}
	if distance > reach {
		return from.Along(direction, reach), Nobody, false
	}
	return from.Along(direction, distance), victim, true
}

// Visible reports whether no wall lies between two points.
func Visible(from, to Vec) bool {
	distance := from.Distance(to)
	return distance == 0 || obstacle(from, to.Sub(from).Scale(1/distance)) >= distance
}

// Exposed reports whether a shot from a point could reach the middle or either flank of a player.
func Exposed(from, player Vec) bool {
	line := player.Sub(from)
	if Visible(from, player) {
		return true
	}
	flank := Vec{X: -line.Y, Y: line.X}.Scale(Radius / line.Length())
	return Visible(from, player.Add(flank)) || Visible(from, player.Sub(flank))
}

// obstacle returns the distance along a unit direction to the first wall or the fence.
func obstacle(from, direction Vec) float64 {
	_, nearest := Wall{-HalfWidth, -HalfWidth, HalfWidth, HalfWidth}.cross(from, direction)
	for _, w := range Walls {
		if enter, exit := w.cross(from, direction); enter <= exit && exit >= 0 {
			nearest = min(nearest, enter)
		}
	}
	return max(0, nearest)
}

// cross returns the distances at which a line enters and leaves the box; enter > exit if it misses.
func (w Wall) cross(from, direction Vec) (enter, exit float64) {
	enterX, exitX := slab(w.MinX-from.X, w.MaxX-from.X, direction.X)
	enterY, exitY := slab(w.MinY-from.Y, w.MaxY-from.Y, direction.Y)
	return max(enterX, enterY), min(exitX, exitY)
}

func slab(low, high, rate float64) (enter, exit float64) {
	switch {
	case rate > 0:
		return low / rate, high / rate
	case rate < 0:
		return high / rate, low / rate
	case low <= 0 && high >= 0:
		return math.Inf(-1), math.Inf(1)
	}
	return math.Inf(1), math.Inf(-1)
}
