package whatif

import (
	"math"
	"slices"
	"time"

	"github.com/disparity/disparity/analyze"
	"github.com/disparity/disparity/cmd/internal/netcode"
)

const (
	// A break in a track that lasts more steps than this is an absence, not a teleport.
	longestTeleport = 4
	// An acceleration this many times any that has lasted is an impact, which does not carry on.
	impulseFactor = 1.5
)

// A motion is the server's movement, as the server could have sent it at the time.
type motion struct {
	entities []entity
	step     time.Duration   // usual time between samples
	ticks    []time.Duration // instants at which the server had finished a step
	axes     int             // on which anything moves
	derived  bool            // the log lacks some velocities
}

// An entity has a state for each of its samples. Each depends on that sample and earlier ones only.
type entity struct {
	name   string
	states []netcode.State
	// appearedIn gives, by epoch, the epoch in which the entity last came back from an absence.
	appearedIn []uint32
}

func seconds(s float64) time.Duration { return time.Duration(math.Round(s*1e6)) * time.Microsecond }

func vec(v [3]float64) netcode.Vec { return netcode.Vec{X: v[0], Y: v[1], Z: v[2]} }

// newMotion returns nil if no entity has two samples in a row.
func newMotion(recording *analyze.Recording) *motion {
	m := &motion{step: usualStep(recording.Truth)}
	if m.step <= 0 {
		return nil
	}
	// A server that logs every tick moves by whole ticks, however unevenly they ran.
	fixedStep := math.Abs(m.step.Seconds()*recording.TickRate-1) < 0.05
	if fixedStep {
		m.step = time.Duration(float64(time.Second) / recording.TickRate)
	}
	var moves [3]bool
	for _, track := range recording.Truth {
		m.entities = append(m.entities, m.newEntity(track, fixedStep))
		m.derived = m.derived || track.Velocity == nil
		for _, p := range track.Position {
			for axis := range p {
				moves[axis] = moves[axis] || p[axis] != track.Position[0][axis]
			}
		}
	}
	for _, moved := range moves {
		if moved {
			m.axes++
		}
	}
	m.findTicks()
	return m
}

func usualStep(tracks []analyze.Movement) time.Duration {
	var total float64
	var steps int
	for _, track := range tracks {
		for i := 1; i < len(track.TimeS); i++ {
			if _, broken := slices.BinarySearch(track.Breaks, i); !broken {
				total, steps = total+track.TimeS[i]-track.TimeS[i-1], steps+1
			}
		}
	}
	return seconds(total / float64(max(steps, 1)))
}

func (m *motion) newEntity(track analyze.Movement, fixedStep bool) entity {
	e := entity{name: track.Entity, states: make([]netcode.State, len(track.TimeS)), appearedIn: []uint32{0}}
	var filter impulseFilter
	start := 0 // of the present epoch
	for i := range e.states {
		s := &e.states[i]
		s.Time, s.Position = seconds(track.TimeS[i]), vec(track.Position[i])
		if i > 0 { // ticks that caught up after a hitch may share a stamp
			s.Time = max(s.Time, e.states[i-1].Time+time.Microsecond)
		}
		if _, broken := slices.BinarySearch(track.Breaks, i); broken && i > 0 {
			appeared := e.appearedIn[len(e.appearedIn)-1]
			if s.Time-e.states[i-1].Time > longestTeleport*m.step {
				appeared = uint32(len(e.appearedIn))
			}
			e.appearedIn, start = append(e.appearedIn, appeared), i
		}
		s.Epoch = uint32(len(e.appearedIn) - 1)
		if track.Velocity != nil {
			s.Velocity = vec(track.Velocity[i])
		}

		from, elapsed := m.lookBack(e.states[start:i+1], fixedStep)
		if elapsed <= 0 {
			continue
		}
		if track.Velocity == nil {
			s.Velocity = s.Position.Sub(from.Position).Scale(1 / elapsed.Seconds())
		}
		s.Acceleration = filter.pass(s.Velocity.Sub(from.Velocity).Scale(1 / elapsed.Seconds()))
	}
	return e
}

// lookBack picks the earlier state against which the last of states is differenced.
func (m *motion) lookBack(states []netcode.State, fixedStep bool) (from *netcode.State, elapsed time.Duration) {
	last := len(states) - 1
	for i := last - 1; i >= 0; i-- {
		from, elapsed = &states[i], states[last].Time-states[i].Time
		if fixedStep && elapsed <= longestTeleport*m.step { // longer means that samples are missing
			return from, m.step
		}
		if elapsed >= m.step/2 { // shorter would magnify the noise in the stamps
			return from, elapsed
		}
	}
	return nil, 0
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

// findTicks gathers the entities' samples into steps, since a server may stamp each a little later than the last.
func (m *motion) findTicks() {
	var times []time.Duration
	for _, e := range m.entities {
		for i := range e.states {
			times = append(times, e.states[i].Time)
		}
	}
	slices.Sort(times)
	var began time.Duration
	for i, t := range times {
		if i > 0 && t-began <= m.step/4 {
			m.ticks[len(m.ticks)-1] = t
		} else {
			m.ticks, began = append(m.ticks, t), t
		}
	}
}

func (m *motion) span() (first, last time.Duration) { return m.ticks[0], m.ticks[len(m.ticks)-1] }

// snapshotTimes returns the ticks at which a server that sends every n-th would send.
func (m *motion) snapshotTimes(every int) []time.Duration {
	var times []time.Duration
	interval, due := time.Duration(every)*m.step, m.ticks[0]
	for _, t := range m.ticks {
		if t >= due-m.step/2 {
			times, due = append(times, t), max(due+interval, t+interval/2)
		}
	}
	return times
}

// at returns the entity's newest state at a time, or nil while it is absent.
func (e *entity) at(t time.Duration) *netcode.State {
	next, exact := slices.BinarySearchFunc(e.states, t, func(s netcode.State, t time.Duration) int { return int(min(max(s.Time-t, -1), 1)) })
	switch {
	case exact:
		return &e.states[next]
	case next == 0 || next == len(e.states) || e.states[next].Epoch != e.states[next-1].Epoch:
		return nil
	}
	return &e.states[next-1]
}

// usualCrowd returns how many entities are present at a time, on average.
func (m *motion) usualCrowd() int {
	samples := 0
	for _, e := range m.entities {
		samples += len(e.states)
	}
	return (samples + len(m.ticks) - 1) / len(m.ticks)
}
