package play

import (
	"math"
	"time"

	"github.com/disparity/disparity/cmd/internal/game/world"
)

// A person is the client's pilot: the state of the page's keys and pointer.
type person struct {
	stick   world.Vec
	trigger bool
	pointer *world.Vec // where to shoot; nil is at the nearest player in sight
}

func (p *person) Steer(time.Duration, world.Body) world.Command { return world.Stick(p.stick, 1) }

func (p *person) Trigger(time.Duration) bool {
	pulled := p.trigger
	p.trigger = false
	return pulled
}

func (p *person) Aim(from world.Vec, targets []world.Target, speed float64) (angle float64, ok bool) {
	if p.pointer != nil {
		return world.Angle(p.pointer.Sub(from)), true
	}
	nearest := math.Inf(1)
	for _, t := range targets {
		if distance := from.Distance(t.Position); distance < nearest && world.Visible(from, t.Position) {
			nearest, angle = distance, world.Angle(t.Position.Along(t.Velocity, distance/speed).Sub(from))
		}
	}
	return angle, true
}
