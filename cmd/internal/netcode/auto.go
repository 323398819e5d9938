package netcode

import "time"

var autoMethod = Method{
	Name:        "auto",
	Summary:     "adaptive-buffer while that stays near the present, reckon with a blended correction when it cannot",
	Derivatives: 1,
	Params: []Param{
		{
			Name: "limit", Default: "120ms", Sweep: []string{"80ms", "120ms", "200ms"}, parse: parseDuration,
			Help: "the most that interpolation may trail (latency + the buffer needed) before it predicts",
		},
		{Name: "fade", Default: "500ms", parse: parseDuration, Help: "how long a switch takes"},
	},
	remote: func(s Spec) Remote {
		a := &auto{
			limit: s.duration("limit"), fade: s.duration("fade"),
			past: newAdaptiveBuffer(adaptiveBufferMethod.Defaults()), present: newPredictor(reckonMethod.Defaults(), reckon{}),
		}
		a.present.convergence = velocityBlend
		return a
	},
}

// autoReturn is the share of the limit below which auto interpolates again. The
// gap keeps a link near the limit from switching to and fro.
const autoReturn = 0.8

type auto struct {
	limit, fade time.Duration
	past        *adaptiveBuffer
	present     *predictor

	started    bool
	predicting bool
	mix        float64 // 0 shows past, 1 present
	mixedAt    time.Duration
}

func (a *auto) Receive(now Moment, s State) {
	a.past.Receive(now, s)
	a.present.Receive(now, s)
}

func (a *auto) Show(now Moment) (View, bool) {
	past, ok := a.past.Show(now)
	if !ok {
		return View{}, false
	}
	present, _ := a.present.Show(now)
	a.choose(now)
	switch {
	case past.Epoch == present.Epoch:
		return past.towards(present, a.mix), true
	case a.predicting:
		return present, true
	default:
		return past, true
	}
}

func (a *auto) choose(now Moment) {
	trail := now.Latency + a.past.needed(now)
	a.predicting = trail > a.limit || a.predicting && trail > scale(a.limit, autoReturn)
	step := 1.0
	if a.started {
		step = progress(now.Local-a.mixedAt, a.fade)
	}
	if !a.predicting {
		step = -step
	}
	a.mix, a.mixedAt, a.started = max(0, min(1, a.mix+step)), now.Local, true
}
