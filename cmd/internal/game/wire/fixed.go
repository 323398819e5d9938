package wire

import (
	"math"

	"github.com/disparity/disparity/cmd/internal/game/world"
)

// A Scale is the number of steps to a unit in a Pair.
type Scale float64

// The scales in use.
const (
	Fine   Scale = 1024 // positions and velocities: ±32, to a millimetre
	Coarse Scale = 32   // accelerations: ±1024
)

// A Pair is a vector in fixed point.
type Pair struct{ X, Y int16 }

// Pack returns the pair nearest to v.
func (s Scale) Pack(v world.Vec) Pair {
	pack := func(x float64) int16 { return int16(max(math.MinInt16, min(math.MaxInt16, math.Round(x*float64(s))))) }
	return Pair{pack(v.X), pack(v.Y)}
}

// Unpack returns the vector that p stands for.
func (s Scale) Unpack(p Pair) world.Vec {
	return world.Vec{X: float64(p.X) / float64(s), Y: float64(p.Y) / float64(s)}
}

func (p *Pair) code(c *Codec) {
	both := uint32(uint16(p.X)) | uint32(uint16(p.Y))<<16
	number(c, &both, 4)
	p.X, p.Y = int16(both), int16(both>>16)
}

// An Angle is a direction, in 65,536ths of a turn.
type Angle uint16

// AngleOf returns the angle nearest to one in radians.
func AngleOf(radians float64) Angle { return Angle(int64(math.Round(radians / (2 * math.Pi) * 65536))) }

// Direction returns the unit vector at the angle.
func (a Angle) Direction() world.Vec { return world.Direction(float64(a) / 65536 * 2 * math.Pi) }
