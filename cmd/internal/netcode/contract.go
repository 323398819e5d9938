package netcode

import "time"

var contractMethod = Method{
	Name:        "contract",
	Summary:     "runs the path code that the server promised to follow; reckon for an entity that promised nothing",
	Derivatives: 1,
	Params:      predictorParams(),
	remote:      func(s Spec) Remote { return newPredictor(s, contract{}) },
}

type contract struct{ reckon }

func (c contract) project(s *State, age time.Duration) motion {
	if s.Contract == nil || age < 0 {
		return c.reckon.project(s, age)
	}
	position, velocity := s.Contract.Follow(s.Position, age)
	return motion{position, velocity}
}
