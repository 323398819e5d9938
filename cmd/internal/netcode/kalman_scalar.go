package netcode

import "time"

var kalmanScalarMethod = Method{
	Name:    "kalman-scalar",
	Summary: "a Kalman filter whose state is position alone: it smooths, so it trails",
	Params: []Param{
		{
			Name: "process", Default: "0.1", Sweep: []string{"0.03", "0.1", "0.3", "1"}, parse: parseVariance,
			Help: "variance that the position gains in 1/64 s; higher follows faster",
		},
		{Name: "measurement", Default: "1", parse: parseVariance, Help: "variance of a position; only its ratio to process matters"},
	},
	remote: func(s Spec) Remote {
		return &kalmanScalar{process: s.number("process"), measurement: s.number("measurement")}
	},
}

var parseVariance = parseNumber(1e-12, 1e12)

// scalarStep is the step for which kalman-scalar's variances are given.
const scalarStep = time.Second / 64

// kalmanScalar filters the newest position once a frame. Both variances are
// scaled to the frame's length, so that it trails about as far at any frame
// rate. The axes share one variance, which does not depend on the data.
type kalmanScalar struct {
	newest
	process, measurement float64

	estimate  View // its Time is filtered like a coordinate, so it tells how far the estimate trails
	variance  float64
	steppedAt time.Duration
}

func (k *kalmanScalar) Receive(now Moment, s State) {
	if accepted, continues := k.accept(s); accepted && !continues {
		k.estimate, k.variance, k.steppedAt = s.view(), k.measurement, now.Local
	}
}

func (k *kalmanScalar) Show(now Moment) (View, bool) {
	if steps := ratio(now.Local-k.steppedAt, scalarStep); k.known && steps > 0 {
		k.variance += k.process * steps
		gain := k.variance / (k.variance + k.measurement/steps)
		k.estimate = k.estimate.towards(k.state.view(), gain)
		k.variance *= 1 - gain
		k.steppedAt = now.Local
	}
	return k.estimate, k.known
}
