package whatif

import (
	"slices"
	"time"

	"github.com/disparity/disparity/analyze"
	"github.com/disparity/disparity/cmd/internal/netcode"
)

const (
	// More steps than this between two samples are no late tick or teleport: samples are missing, or the entity was.
	longestTick = 4
	// An acceleration this many times any that has lasted is an impact, which does not carry on.
	impulseFactor = 1.5
	// Each tick's time makes up this share of its distance from its stamp, so that the two cannot drift apart.
	tickPull = 0.01
)

// An entity has a state for each of its samples. Each depends on that sample and earlier ones only.
type entity struct {
	name   string
	stamps []time.Duration // when the server had each state
	// With a fixed step, a state's Time is when its tick was due, since clients place snapshots by tick.
	states []netcode.State
	// appearedIn gives, by epoch, the epoch in which the entity last came back from an absence.
	appearedIn []uint32
}

func newEntity(track analyze.Movement, p pace) entity {
	p.step = p.stepOf(track)
	e := entity{
		name: track.Entity, appearedIn: []uint32{0},
		stamps: make([]time.Duration, len(track.TimeS)), states: make([]netcode.State, len(track.TimeS)),
	}
	var filter impulseFilter
	start := 0 // of the present epoch
	for i := range e.states {
		s := &e.states[i]
		e.stamps[i] = seconds(track.TimeS[i])
		if i > 0 { // ticks that caught up after a hitch may share a stamp
			e.stamps[i] = max(e.stamps[i], e.stamps[i-1]+time.Microsecond)
		}
		s.Time, s.Position = e.stamps[i], vec(track.Position[i])
		adjacent := i > 0 && e.stamps[i]-e.stamps[i-1] <= longestTick*p.step
		if i > 0 && !continues(track, i) {
			e.beginEpoch(adjacent)
			start = i
		}
		s.Epoch = uint32(len(e.appearedIn) - 1)
		if track.Velocity != nil {
			s.Velocity = vec(track.Velocity[i])
		}

		from, elapsed := lookBack(e.states[start:i+1], p.step)
		if p.fixed && adjacent && i > start {
			from, elapsed = &e.states[i-1], p.step
			due := from.Time + p.step
			s.Time = min(s.Time, due+time.Duration(tickPull*float64(s.Time-due))) // a tick runs late, never early
		}
		if from == nil {
			continue
		}
		if track.Velocity == nil {
			s.Velocity = s.Position.Sub(from.Position).Scale(1 / elapsed.Seconds())
		}
		s.Acceleration = filter.pass(s.Velocity.Sub(from.Velocity).Scale(1 / elapsed.Seconds()))
	}
	return e
}

func (e *entity) beginEpoch(teleported bool) {
	appeared := uint32(len(e.appearedIn))
	if teleported {
		appeared = e.appearedIn[appeared-1]
	}
	e.appearedIn = append(e.appearedIn, appeared)
}

func (e *entity) teleports() bool {
	return len(slices.Compact(slices.Clone(e.appearedIn))) < len(e.appearedIn)
}

// lookBack picks the earlier state against which the last of states is differenced, if there is one.
func lookBack(states []netcode.State, step time.Duration) (from *netcode.State, elapsed time.Duration) {
	last := len(states) - 1
	for i := last - 1; i >= 0; i-- {
		if elapsed = states[last].Time - states[i].Time; elapsed >= step/2 { // shorter would magnify the noise in the stamps
			return &states[i], elapsed
		}
	}
	return nil, 0
}

// at returns the entity's newest state at a time, or nil while it is absent.
func (e *entity) at(t time.Duration) *netcode.State {
	next, exact := slices.BinarySearch(e.stamps, t)
	switch {
	case exact:
		return &e.states[next]
	case next == 0 || next == len(e.states) || e.states[next].Epoch != e.states[next-1].Epoch:
		return nil
	}
	return &e.states[next-1]
}

// An impulseFilter tells steady accelerations from impacts, by the past alone and in any unit.
type impulseFilter struct {
	recent    [3]float64
	sustained float64 // the largest size that has held for three steps
}

func (f *impulseFilter) pass(acceleration netcode.Vec) netcode.Vec {
	size := acceleration.Length()
	f.recent = [3]float64{f.recent[1], f.recent[2], size}
	f.sustained = max(f.sustained, slices.Min(f.recent[:]))
	if size > impulseFactor*f.sustained {
		return netcode.Vec{}
	}
	return acceleration
}
