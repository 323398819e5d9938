package netcode

import "time"

var lerpMethod = Method{
	Name:    "lerp",
	Summary: "moves from where it is to the newest position over one update interval",
	Params: []Param{{
		Name: "intervals", Default: "1", Sweep: []string{"1", "1.5", "2"}, parse: parseNumber(0, 100),
		Help: "how many update intervals the move takes",
	}},
	remote: func(s Spec) Remote { return &lerp{intervals: s.number("intervals")} },
}

type lerp struct {
	newest
	intervals float64

	from  View
	start time.Duration // local time at which the move began
}

func (l *lerp) Receive(now Moment, s State) {
	shown, _ := l.Show(now)
	accepted, continues := l.accept(s)
	if !accepted {
		return
	}
	if !continues {
		shown = s.view()
	}
	l.from, l.start = shown, now.Local
}

func (l *lerp) Show(now Moment) (View, bool) {
	u := progress(now.Local-l.start, scale(now.Interval, l.intervals))
	return l.from.towards(l.state.view(), u), l.known
}
