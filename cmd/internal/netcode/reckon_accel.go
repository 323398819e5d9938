package netcode

import "time"

var reckonAccelMethod = Method{
	Name:        "reckon-accel",
	Summary:     "reckon + ½ × acceleration × age²",
	Derivatives: 2,
	Params:      predictorParams(),
	remote:      func(s Spec) Remote { return newPredictor(s, reckonAccel{}) },
}

type reckonAccel struct{}

func (reckonAccel) learn(_, _ *State) {}

func (reckonAccel) project(s *State, age time.Duration) motion {
	t := age.Seconds()
	return motion{s.Position.Along(s.Velocity, t).Along(s.Acceleration, t*t/2), s.Velocity.Along(s.Acceleration, t)}
}
