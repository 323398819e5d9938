package netcode

import "time"

// A model guesses where an entity goes after its newest state.
type model interface {
	// learn takes states in order of time. Previous is nil at the start of an epoch.
	learn(s, previous *State)
	// project returns the motion at age after s, the state last learnt.
	project(s *State, age time.Duration) motion
}

// predictorParams returns the parameters of every predicting method, after its own.
func predictorParams(own ...Param) []Param {
	return append(own,
		Param{
			Name: "correct", Default: "snap", Sweep: convergenceNames, parse: parseChoice(convergenceNames...),
			Help: "how an error is put right: snap, linear, hermite, bezier or velocity-blend",
		},
		Param{Name: "period", Default: "100ms", parse: parseDuration, Help: "how long putting it right takes, unless it snaps"},
		Param{
			Name: "age", Default: "send", Sweep: []string{"send", "arrival"}, parse: parseChoice("send", "arrival"),
			Help: "whether a state's age counts from its send time or from its arrival",
		},
		Param{Name: "cap", Default: "250ms", parse: parseDuration, Help: "how long to carry on when no snapshot arrives"},
	)
}

// A predictor shows a model's guess, and converges on each new guess from what it last drew.
type predictor struct {
	newest
	model       model
	convergence convergence
	period      time.Duration
	silence     time.Duration // the cap
	fromArrival bool

	previous  State
	arrivedAt time.Duration // local time

	drawn      motion // in the last frame, at local time drawnAt
	drawnAt    time.Duration
	hasDrawn   bool // in this epoch
	revised    bool // a state arrived since the last frame
	converging bool
	course     course
}

func newPredictor(s Spec, m model) *predictor {
	return &predictor{
		model: m, convergence: convergence(s.choice("correct")), period: s.duration("period"),
		silence: s.duration("cap"), fromArrival: s.choice("age") == 1,
	}
}

func (p *predictor) Receive(now Moment, s State) {
	previous := p.state
	accepted, continues := p.accept(s)
	if !accepted {
		return
	}
	p.arrivedAt, p.revised = now.Local, true
	if continues {
		p.previous = previous
		p.model.learn(&p.state, &p.previous)
		return
	}
	p.hasDrawn, p.converging = false, false
	p.model.learn(&p.state, nil)
}

// age returns how far to project the state, and whether the cap holds it back.
// The cap counts from the last snapshot, not the last state: a server that
// sends only surprises confirms the guess by leaving the entity out.
func (p *predictor) age(now Moment) (age time.Duration, capped bool) {
	age, limit := now.Local-p.arrivedAt, max(0, now.Heard-p.state.Time)+p.silence
	if !p.fromArrival {
		age, limit = now.Server-p.state.Time, limit+now.Latency
	}
	return min(age, limit), age > limit
}

func (p *predictor) Show(now Moment) (View, bool) {
	if !p.known {
		return View{}, false
	}
	age, capped := p.age(now)
	shown := p.model.project(&p.state, age)
	if capped {
		shown.velocity = Vec{}
	}
	if p.convergence != snap {
		shown = p.converge(now.Local, age, shown)
	}
	return View{Position: shown.position, Time: p.state.Time + age, Epoch: p.state.Epoch}, true
}

func (p *predictor) converge(now, age time.Duration, guess motion) motion {
	if p.revised && p.hasDrawn {
		// The course starts at the last frame, the one place known to be on the screen.
		then := age - (now - p.drawnAt)
		p.course = course{
			start: p.drawnAt, from: p.drawn,
			guess: p.model.project(&p.state, then), to: p.model.project(&p.state, then+p.period),
		}
		p.converging = true
	}
	p.revised = false
	if p.converging = p.converging && now-p.course.start < p.period; p.converging {
		guess = p.convergence.at(&p.course, guess, p.period.Seconds(), ratio(now-p.course.start, p.period))
	}
	p.drawn, p.drawnAt, p.hasDrawn = guess, now, true
	return guess
}
