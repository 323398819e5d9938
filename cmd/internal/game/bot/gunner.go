package bot

import (
	"math"
	"time"

	"github.com/disparity/disparity/cmd/internal/game/world"
)

// aimSpread is how far to either side of a target's middle a shot may pass:
// a little more than its radius, so one shot in five misses what the bot saw.
const aimSpread = 1.25 * world.Radius

// Trigger reports whether the bot wants to shoot at server time t: about once a second.
func (b *Bot) Trigger(t time.Duration) bool {
	spell := b.spellAt("shot", time.Second, t)
	due := spell > b.lastShot && b.lastShot != math.MinInt64
	b.lastShot = spell
	return due
}

// Aim returns the angle of a shot at the nearest target in sight, or false if
// there is none. It leads the target for a shot of the given speed, which may be infinite.
func (b *Bot) Aim(from world.Vec, targets []world.Target, speed float64) (angle float64, ok bool) {
	nearest := math.Inf(1)
	var target world.Target
	for _, t := range targets {
		if distance := from.Distance(t.Position); distance < nearest && world.Visible(from, t.Position) {
			nearest, target, ok = distance, t, true
		}
	}
	if !ok {
		return 0, false
	}
	line := target.Position.Along(target.Velocity, nearest/speed).Sub(from)
	return world.Angle(line) + math.Atan2(b.between("aim", b.lastShot, -aimSpread, aimSpread), line.Length()), true
}
