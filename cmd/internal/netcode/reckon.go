package netcode

import "time"

var reckonMethod = Method{
	Name:        "reckon",
	Summary:     "dead reckoning: position + velocity × age",
	Derivatives: 1,
	Params:      predictorParams(),
	remote:      func(s Spec) Remote { return newPredictor(s, reckon{}) },
}

type reckon struct{}

func (reckon) learn(_, _ *State) {}

func (reckon) project(s *State, age time.Duration) motion {
	return motion{s.Position.Along(s.Velocity, age.Seconds()), s.Velocity}
}
