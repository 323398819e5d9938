package bot

import (
	"slices"
	"testing"
	"time"

	"github.com/disparity/disparity/cmd/internal/game/world"
)

const tick = time.Second / 64

// roam returns a minute's bodies, and the ticks at which the command changed.
func roam(m Movement, seed uint64, name string, first int) (path []world.Body, turns []int) {
	b, body, last := New(m, seed, name), world.Spawn(seed, name, 0), world.Command{}
	for i := first; i < 60*64; i++ {
		c := b.Steer(time.Duration(i)*tick, body)
		if c != last {
			turns, last = append(turns, i), c
		}
		body = world.Step(body, c.Valid(), tick.Seconds())
		path = append(path, body)
	}
	return path, turns
}

func TestStylesMoveAsNamed(t *testing.T) {
	for style, want := range map[Movement]struct{ slowest, fastest, leastStill, mostStill float64 }{
		Strafe: {3, 4.5, 0.02, 0.25}, Car: {5, 9, 0, 0.001}, Patrol: {2.99, 5.01, 0, 0}, StopGo: {1, 2.2, 0.35, 0.6}, Idle: {0, 0, 1, 1},
	} {
		for seed := range uint64(8) {
			path, _ := roam(style, seed, "a", 0)
			var speed, still float64
			for _, b := range path {
				if speed += b.Velocity.Length(); b.Velocity.Length() < 0.01 {
					still++
				}
			}
			speed, still = speed/float64(len(path)), still/float64(len(path))
			if speed < want.slowest || speed > want.fastest || still < want.leastStill || still > want.mostStill {
				t.Errorf("%s with seed %d: mean speed %.2f, still for %.2f of the time", style, seed, speed, still)
			}
		}
	}
}

func TestMovementFollowsSeedAndName(t *testing.T) {
	path, turns := roam(StopGo, 1, "a", 0)
	again, _ := roam(StopGo, 1, "a", 0)
	_, byName := roam(StopGo, 1, "b", 0)
	_, bySeed := roam(StopGo, 2, "a", 0)
	_, late := roam(StopGo, 1, "a", 500)
	if !slices.Equal(path, again) || slices.Equal(turns, byName) || slices.Equal(turns, bySeed) {
		t.Error("the seed and the name do not decide the movement")
	}
	if late = late[1:]; !slices.Equal(late, turns[len(turns)-len(late):]) {
		t.Error("a bot that joins late turns at other ticks")
	}
}
