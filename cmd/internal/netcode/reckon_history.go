package netcode

import "time"

var reckonHistoryMethod = Method{
	Name:    "reckon-history",
	Summary: "reckon, with velocity taken from the last two positions",
	Params:  predictorParams(),
	remote:  func(s Spec) Remote { return newPredictor(s, &reckonHistory{}) },
}

type reckonHistory struct{ velocity Vec }

func (r *reckonHistory) learn(s, previous *State) {
	r.velocity = Vec{}
	if previous != nil {
		r.velocity = s.Position.Sub(previous.Position).Scale(1 / (s.Time - previous.Time).Seconds())
	}
}

func (r *reckonHistory) project(s *State, age time.Duration) motion {
	return motion{s.Position.Along(r.velocity, age.Seconds()), r.velocity}
}
