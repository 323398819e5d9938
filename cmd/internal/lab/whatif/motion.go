package whatif

import (
	"iter"
	"math"
	"slices"
	"time"

	"github.com/disparity/disparity/analyze"
	"github.com/disparity/disparity/cmd/internal/netcode"
)

// A motion is the server's movement, as the server could have sent it at the time.
type motion struct {
	pace
	entities []entity
	ticks    []time.Duration // instants at which the server had finished a step
	axes     int             // on which anything moves
	derived  bool            // the log lacks some velocities

	presence time.Duration // of all entities together
	bySecond map[time.Duration][]int
}

func seconds(s float64) time.Duration { return time.Duration(math.Round(s*1e6)) * time.Microsecond }

func vec(v [3]float64) netcode.Vec { return netcode.Vec{X: v[0], Y: v[1], Z: v[2]} }

// newMotion returns nil if no entity has two samples in a row.
func newMotion(recording *analyze.Recording) *motion {
	m := &motion{pace: paceOf(recording), bySecond: map[time.Duration][]int{}}
	if m.step <= 0 {
		return nil
	}
	var moves [3]bool
	for _, track := range recording.Truth {
		m.add(newEntity(track, m.pace))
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

func (m *motion) add(e entity) {
	unlisted := e.stamps[0] / time.Second // the first second that does not list it yet
	for i, stamp := range e.stamps {
		if i > 0 && e.states[i].Epoch == e.states[i-1].Epoch {
			m.presence += stamp - e.stamps[i-1]
		} else {
			unlisted = max(unlisted, stamp/time.Second)
		}
		for ; unlisted <= stamp/time.Second; unlisted++ {
			m.bySecond[unlisted] = append(m.bySecond[unlisted], len(m.entities))
		}
	}
	m.entities = append(m.entities, e)
}

// present yields the index and newest state of each entity that is there at a
// time. It costs what the crowd does, however many have come and gone.
func (m *motion) present(t time.Duration) iter.Seq2[int, *netcode.State] {
	return func(yield func(int, *netcode.State) bool) {
		for _, i := range m.bySecond[t/time.Second] {
			if s := m.entities[i].at(t); s != nil && !yield(i, s) {
				return
			}
		}
	}
}

// findTicks gathers the entities' samples into steps, since a server may stamp each a little later than the last.
func (m *motion) findTicks() {
	var times []time.Duration
	for _, e := range m.entities {
		times = append(times, e.stamps...)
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

// serverTime returns the time that a snapshot sent at t bears: with a fixed step, that of its tick.
func (m *motion) serverTime(t time.Duration) time.Duration {
	if !m.fixed {
		return t
	}
	newest, known := t, false
	for _, s := range m.present(t) {
		if !known || s.Time > newest {
			newest, known = s.Time, true
		}
	}
	return newest
}

// usualCrowd returns how many entities are present at a time, on average, while any are.
func (m *motion) usualCrowd() int {
	first, last := m.span()
	logged := max(m.step, min(last-first, time.Duration(len(m.bySecond))*time.Second))
	return max(1, int(math.Round(float64(m.presence)/float64(logged))))
}
