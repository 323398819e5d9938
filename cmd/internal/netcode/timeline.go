package netcode

import (
	"slices"
	"time"
)

// A curve joins two states of one epoch, at a share u of the way.
type curve func(a, b *State, u float64) Vec

func straight(a, b *State, u float64) Vec { return a.Position.Lerp(b.Position, u) }

// A timeline holds recent states in order of server time, whatever the order of their arrival.
type timeline struct {
	states []State
}

// insert files s, and forgets what can no longer be shown once playback has passed oldest.
func (l *timeline) insert(s State, oldest time.Duration) {
	i := len(l.states)
	for i > 0 && l.states[i-1].Time > s.Time {
		i--
	}
	if i > 0 && l.states[i-1].Time == s.Time {
		return
	}
	l.states = slices.Insert(l.states, i, s)

	spent := 0
	for spent+1 < len(l.states) && l.states[spent+1].Time <= oldest {
		spent++
	}
	l.states = slices.Delete(l.states, 0, spent)
}

// at returns the view of server time t. Past the newest state it carries on at
// that state's velocity, for up to overrun beyond the last snapshot heard.
func (l *timeline) at(t time.Duration, join curve, heard, overrun time.Duration) (View, bool) {
	if len(l.states) == 0 {
		return View{}, false
	}
	i := len(l.states) - 1
	for i > 0 && l.states[i].Time > t {
		i--
	}
	a := &l.states[i]
	switch {
	case t <= a.Time:
		return a.view(), true
	case i+1 < len(l.states) && l.states[i+1].Epoch == a.Epoch:
		b := &l.states[i+1]
		return View{Position: join(a, b, ratio(t-a.Time, b.Time-a.Time)), Time: t, Epoch: a.Epoch}, true
	case overrun == 0:
		return a.view(), true
	}
	t = min(t, max(a.Time, heard)+overrun)
	return View{Position: a.Position.Along(a.Velocity, (t - a.Time).Seconds()), Time: t, Epoch: a.Epoch}, true
}
