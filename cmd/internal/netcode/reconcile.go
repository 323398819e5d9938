package netcode

import (
	"slices"
	"time"
)

var reconcileMethod = Method{
	Name:    "reconcile",
	Summary: "moves at once; on a mismatch it rolls back, replays its inputs and blends the error away",
	Params: []Param{
		{
			Name: "tolerance", Default: "0.01", Sweep: []string{"0.001", "0.01", "0.1", "0.5"}, parse: parseNumber(0, 1e9),
			Help: "the mismatch that is let stand, as a distance",
		},
		{
			Name: "period", Default: "100ms", Sweep: []string{"0", "100ms", "300ms"}, parse: parseDuration,
			Help: "how long the error takes to blend away; 0 snaps",
		},
	},
	own: func(s Spec, p Physics) Own {
		return &reconcile{wait: wait{Physics: p}, tolerance: s.number("tolerance"), period: s.duration("period")}
	},
}

// A guess is an input that the server has not confirmed, with the body that it led to.
type guess struct {
	input Input
	body  Body
}

type reconcile struct {
	wait
	tolerance float64
	period    time.Duration

	base    Body    // the prediction at the confirmed tick
	pending []guess // one for each tick after it

	offset      Vec // what was shown less what is predicted, at the last correction
	correctedAt time.Duration
}

func (r *reconcile) Apply(tick int64, in Input) {
	if r.known && tick > r.confirmedTick+int64(len(r.pending)) {
		r.pending = append(r.pending, guess{in, r.Step(r.Body(), in)})
	}
}

func (r *reconcile) Confirm(now Moment, tick int64, b Body) float64 {
	settled := tick - r.confirmedTick
	accepted, continues := r.accept(tick, b)
	if !accepted {
		return 0
	}
	if settled > int64(len(r.pending)) || len(r.pending) == 0 {
		// The server has overtaken the prediction: there is nothing to compare.
		r.base, r.pending, r.offset = b, r.pending[:0], Vec{}
		return 0
	}
	r.base = r.pending[settled-1].body
	r.pending = slices.Delete(r.pending, 0, int(settled))
	if continues && (b.Yielding || r.base.Position.Distance(b.Position) <= r.tolerance) {
		return 0
	}

	was := r.Body().Position
	r.replay(b)
	if !continues {
		r.offset = Vec{}
		return 0
	}
	moved := was.Sub(r.Body().Position)
	r.offset, r.correctedAt = r.remaining(now.Local).Add(moved), now.Local
	return moved.Length()
}

func (r *reconcile) replay(from Body) {
	r.base = from
	for i := range r.pending {
		from = r.Step(from, r.pending[i].input)
		r.pending[i].body = from
	}
}

// remaining returns the part of the error that is still to blend away.
func (r *reconcile) remaining(now time.Duration) Vec {
	return r.offset.Scale(1 - progress(now-r.correctedAt, r.period))
}

// ago returns the predicted body n ticks before the newest, or the oldest one kept.
func (r *reconcile) ago(n int) (b *Body, tick int64) {
	if i := len(r.pending) - n; i > 0 {
		return &r.pending[i-1].body, r.confirmedTick + int64(i)
	}
	return &r.base, r.confirmedTick
}

func (r *reconcile) Show(now Moment, behind float64) (View, bool) {
	v := r.view(r.ago(0)).towards(r.view(r.ago(1)), behind)
	v.Position = v.Position.Add(r.remaining(now.Local))
	return v, r.known
}

func (r *reconcile) Body() Body {
	b, _ := r.ago(0)
	return *b
}
