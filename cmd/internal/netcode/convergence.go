package netcode

import "time"

// A convergence is a way from what is on the screen to a new guess.
type convergence int

const (
	snap convergence = iota
	linear
	hermiteCurve
	bezierCurve
	velocityBlend
)

var convergenceNames = []string{"snap", "linear", "hermite", "bezier", "velocity-blend"}

// A course is one correction in progress.
type course struct {
	start time.Duration // local time
	from  motion        // what was shown at the start
	guess motion        // the new guess at the start
	to    motion        // the new guess at the end
}

// at returns what to show a share u of the way through a course of span
// seconds, where the new guess has got to guess. Every way is exact when the
// guess was right and the velocity constant.
func (c convergence) at(k *course, guess motion, span, u float64) motion {
	from, to := k.from, k.to
	switch c {
	case linear:
		return motion{from.position.Lerp(to.position, u), to.position.Sub(from.position).Scale(1 / span)}
	case hermiteCurve:
		return hermite(from, to, span, u)
	case bezierCurve:
		// Quadratic, leaving along the shown velocity. The cubic that also
		// arrives along the new one is the Hermite curve in other terms.
		control := from.position.Along(from.velocity, span/2)
		a, b := from.position.Lerp(control, u), control.Lerp(to.position, u)
		return motion{a.Lerp(b, u), b.Sub(a).Scale(2 / span)}
	case velocityBlend:
		// The shown state is projected at a velocity that turns into the new
		// one, and bends as the guess does. Then the two projections are blended.
		t := span * u
		velocity := from.velocity.Lerp(k.guess.velocity, u)
		bend := guess.position.Sub(k.guess.position.Along(k.guess.velocity, t))
		projected := from.position.Along(velocity, t).Add(bend)
		return motion{projected.Lerp(guess.position, u), velocity.Add(guess.velocity.Sub(k.guess.velocity))}
	default:
		return guess
	}
}
