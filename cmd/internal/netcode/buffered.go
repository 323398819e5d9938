package netcode

import "time"

var bufferedMethod = Method{
	Name:    "buffered",
	Summary: "the past by a fixed buffer, linear between the two snapshots around that moment",
	Params:  []Param{bufferParam, overrunParam("0")},
	remote:  func(s Spec) Remote { return newBuffered(s, straight) },
}

var bufferParam = Param{
	Name: "buffer", Default: "100ms", Sweep: []string{"25ms", "50ms", "75ms", "100ms", "150ms", "250ms"}, parse: parseDuration,
	Help: "how far playback stays behind the arriving snapshots",
}

func overrunParam(def string, sweep ...string) Param {
	return Param{
		Name: "cap", Default: def, Sweep: sweep, parse: parseDuration,
		Help: "how long to carry on at the last velocity when the buffer runs dry",
	}
}

type buffered struct {
	timeline
	buffer, overrun time.Duration
	join            curve
}

func newBuffered(s Spec, join curve) *buffered {
	return &buffered{buffer: s.duration("buffer"), overrun: s.duration("cap"), join: join}
}

func (b *buffered) Receive(now Moment, s State) { b.insert(s, now.Arriving()-b.buffer) }

func (b *buffered) Show(now Moment) (View, bool) {
	return b.at(now.Arriving()-b.buffer, b.join, now.Heard, b.overrun)
}
