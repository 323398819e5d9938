package netcode

var predictMethod = Method{
	Name:    "predict",
	Summary: "moves at once, and takes each server state as it comes, so it snaps back",
	own:     func(_ Spec, p Physics) Own { return &predict{wait: wait{Physics: p}} },
}

// predict is prediction without reconciliation: a server state is a round trip
// old, and the inputs since are forgotten.
type predict struct {
	wait
	body   Body
	steps  int64 // taken since the confirmed tick
	before Vec   // the position one step ago
}

func (p *predict) Apply(tick int64, in Input) {
	if p.known && tick > p.confirmedTick {
		p.before, p.body = p.body.Position, p.Step(p.body, in)
		p.steps++
	}
}

func (p *predict) Confirm(_ Moment, tick int64, b Body) (correction float64) {
	accepted, continues := p.accept(tick, b)
	if !accepted {
		return 0
	}
	if continues {
		correction = p.body.Position.Distance(b.Position)
	}
	p.body, p.steps, p.before = b, 0, b.Position.Along(b.Velocity, -p.Tick.Seconds())
	return correction
}

func (p *predict) Show(_ Moment, behind float64) (View, bool) {
	v := p.view(&p.body, p.confirmedTick+p.steps)
	return v.towards(View{Position: p.before, Time: v.Time - p.Tick, Epoch: v.Epoch}, behind), p.known
}

func (p *predict) Body() Body { return p.body }
