package netcode

var hermiteMethod = Method{
	Name:        "hermite",
	Summary:     "buffered, on a cubic that respects both snapshots' velocities",
	Derivatives: 1,
	Params:      []Param{bufferParam, overrunParam("0")},
	remote:      func(s Spec) Remote { return newBuffered(s, cubic) },
}

func cubic(a, b *State, u float64) Vec {
	return hermite(motion{a.Position, a.Velocity}, motion{b.Position, b.Velocity}, (b.Time - a.Time).Seconds(), u).position
}

// A motion is a position with its velocity.
type motion struct{ position, velocity Vec }

// hermite evaluates, at a share u of the way, the cubic that leads from a to b in span seconds.
func hermite(a, b motion, span, u float64) motion {
	chord := b.position.Sub(a.position)
	return motion{
		position: a.position.Along(chord, u*u*(3-2*u)).Along(a.velocity, span*u*(1-u)*(1-u)).Along(b.velocity, span*u*u*(u-1)),
		velocity: chord.Scale(6*u*(1-u)/span).Along(a.velocity, (1-u)*(1-3*u)).Along(b.velocity, u*(3*u-2)),
	}
}
