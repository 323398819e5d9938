package netcode

import "time"

var kalmanMethod = Method{
	Name:    "kalman",
	Summary: "a Kalman filter over position and velocity, projected to the present",
	Params: predictorParams(
		Param{
			Name: "process", Default: "100", Sweep: []string{"1", "10", "100"}, parse: parseVariance,
			Help: "variance that the velocity gains in a second; higher follows turns faster",
		},
		Param{Name: "measurement", Default: "0.0001", parse: parseVariance, Help: "variance of a position; only its ratio to process matters"},
		Param{
			Name: "measure", Default: "position", parse: parseChoice("position", "both"),
			Help: "position, or both to measure the velocity that was sent too",
		},
	),
	remote: func(s Spec) Remote {
		return newPredictor(s, &kalman{process: s.number("process"), measurement: s.number("measurement"), both: s.choice("measure") == 1})
	},
}

// A velocity is taken to be as uncertain as a position is over this many seconds.
const velocitySpan = 0.1

// kalman is the constant-velocity filter with white-noise acceleration. The
// axes share one covariance, which does not depend on the data.
type kalman struct {
	process, measurement float64
	both                 bool

	estimate   motion
	pp, pv, vv float64 // covariance of position and velocity
}

func (k *kalman) learn(s, previous *State) {
	velocityVariance := k.measurement / (velocitySpan * velocitySpan)
	if previous == nil {
		k.estimate = motion{position: s.Position}
		k.pp, k.pv, k.vv = k.measurement, 0, velocityVariance+k.process // as after a second unobserved
	} else {
		k.advance((s.Time - previous.Time).Seconds())
		k.measure(s.Position.Sub(k.estimate.position), k.pp, k.pv, k.pp+k.measurement)
	}
	if k.both {
		k.measure(s.Velocity.Sub(k.estimate.velocity), k.pv, k.vv, k.vv+velocityVariance)
	}
}

func (k *kalman) advance(dt float64) {
	k.estimate.position = k.estimate.position.Along(k.estimate.velocity, dt)
	k.pp += dt*(2*k.pv+dt*k.vv) + k.process*dt*dt*dt/3
	k.pv += dt*k.vv + k.process*dt*dt/2
	k.vv += k.process * dt
}

// measure folds in a surprise of the given variance, whose covariances with position and velocity are p and v.
func (k *kalman) measure(surprise Vec, p, v, variance float64) {
	k.estimate.position = k.estimate.position.Along(surprise, p/variance)
	k.estimate.velocity = k.estimate.velocity.Along(surprise, v/variance)
	k.pp = max(0, k.pp-p*p/variance) // rounding must not make a variance negative
	k.pv -= p * v / variance
	k.vv = max(0, k.vv-v*v/variance)
}

func (k *kalman) project(_ *State, age time.Duration) motion {
	return motion{k.estimate.position.Along(k.estimate.velocity, age.Seconds()), k.estimate.velocity}
}
