package world

import (
	"math"

	"github.com/disparity/disparity/cmd/internal/netcode"
)

// A Mode is a way of moving.
type Mode uint8

// The modes, with what X and Y of a Command mean in each.
const (
	Walk   Mode = iota // X, Y: the stick, east and north, up to ±Full
	Drive              // X: steering, left positive; Y: the share of top speed wanted; up to ±Full
	Follow             // X: a route; Y: the speed along it, in tenths of a metre a second
)

// Full is a stick or pedal pushed all the way.
const Full = 127

// A Command is one tick's controls. The zero Command stands still.
type Command struct {
	Mode Mode
	X, Y int8
}

// Valid returns the nearest command that the rules allow. Step limits the
// stick itself, so no input moves a player faster than any other can.
func (c Command) Valid() Command {
	switch {
	case c.Mode == Follow && c.X >= 0 && int(c.X) < len(routes):
		c.Y = max(0, min(c.Y, maxPace))
	case c.Mode == Walk || c.Mode == Drive:
		c.X, c.Y = max(c.X, -Full), max(c.Y, -Full)
	default:
		c = Command{}
	}
	return c
}

// Stick returns the command that walks along direction at a share of full speed.
func Stick(direction Vec, pace float64) Command {
	length := direction.Length()
	if length == 0 {
		return Command{}
	}
	k := Full * pace / length
	return Command{Mode: Walk, X: int8(math.Round(direction.X * k)), Y: int8(math.Round(direction.Y * k))}
}

var compass = [8]string{"east", "north-east", "north", "north-west", "west", "south-west", "south", "south-east"}

// Action names the command in a log.
func (c Command) Action() string {
	switch {
	case c.Mode == Follow:
		return "patrol"
	case c.Mode == Drive && c.X > 0:
		return "left"
	case c.Mode == Drive && c.X < 0:
		return "right"
	case c.Mode == Drive:
		return "straight"
	case c.X == 0 && c.Y == 0:
		return "stop"
	}
	return compass[int(math.Round(math.Atan2(float64(c.Y), float64(c.X))/(math.Pi/4)))&7]
}

// Input packs the command for an own method.
func (c Command) Input() netcode.Input {
	return netcode.Input(c.Mode)<<16 | netcode.Input(uint8(c.X))<<8 | netcode.Input(uint8(c.Y))
}

func commandOf(in netcode.Input) Command {
	return Command{Mode: Mode(in >> 16), X: int8(in >> 8), Y: int8(in)}
}
