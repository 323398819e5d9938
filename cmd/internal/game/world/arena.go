// Package world holds the reference game's rules: the arena, movement and
// gunfire. Server and client run this same code. Lengths are in metres.
package world

import (
	"hash/fnv"
	"math"

	"github.com/disparity/disparity/cmd/internal/netcode"
)

// A Vec is a point or a velocity. The arena is flat, so Z is 0.
type Vec = netcode.Vec

const (
	// HalfWidth is the distance from the middle of the square arena to its fence.
	HalfWidth = 24.0
	// Radius is that of a player.
	Radius = 0.4
	// MaxPlayers is the most players in a match.
	MaxPlayers = 64

	spawnRadius = 15.5 // players appear on a ring outside all cover
	coverReach  = 9.0  // no wall is further than this from either axis
)

// A Wall is a box that stops players and shots.
type Wall struct{ MinX, MinY, MaxX, MaxY float64 }

// Walls is the arena's cover. The ring around it is open, for cars.
var Walls = [...]Wall{
	{-1, -1, 1, 1},
	{-3, 6.6, 3, 7.4}, {-3, -7.4, 3, -6.6}, {6.6, -3, 7.4, 3}, {-7.4, -3, -6.6, 3},
	{7, 7, 9, 9}, {-9, 7, -7, 9}, {7, -9, 9, -7}, {-9, -9, -7, -7},
}

// Spawn returns the body with which a player begins a life. It depends on the
// seed, the name and the life alone, not on who joined first.
func Spawn(seed uint64, name string, life uint8) Body {
	dice := NewDice(seed, name)
	angle := 2 * math.Pi * dice.Roll("spawn", int64(life))
	position := Direction(angle).Scale(spawnRadius + 2*dice.Roll("spawn radius", int64(life)))
	return Body{Position: position, Heading: angle + math.Pi/2, Leg: noLeg, Life: life}.Rounded()
}

// Direction returns the unit vector at an angle, anticlockwise from east.
func Direction(angle float64) Vec {
	y, x := math.Sincos(angle)
	return Vec{X: x, Y: y}
}

// Angle is the inverse of Direction.
func Angle(v Vec) float64 { return math.Atan2(v.Y, v.X) }

// Dice give random numbers by name instead of in turn, so that one more roll
// in one place changes nothing anywhere else.
type Dice uint64

// NewDice returns a player's dice.
func NewDice(seed uint64, name string) Dice {
	h := fnv.New64a()
	h.Write([]byte(name))
	return Dice(mix(seed) ^ h.Sum64())
}

// Roll returns the n-th number for a purpose, uniform in [0, 1).
func (d Dice) Roll(purpose string, n int64) float64 {
	x := uint64(d)
	for i := range len(purpose) {
		x = x*31 + uint64(purpose[i])
	}
	return float64(mix(mix(x)+uint64(n))>>11) / (1 << 53)
}

// mix is the SplitMix64 step.
func mix(x uint64) uint64 {
	x += 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}
