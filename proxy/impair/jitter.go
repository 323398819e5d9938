package impair

import (
	"math"
	"time"
)

// A Shape is a distribution of jitter.
type Shape uint8

// The shapes of jitter. J is [Settings.Jitter].
const (
	Uniform     Shape = iota // anywhere within the delay ± J
	Normal                   // J is the standard deviation
	Pareto                   // the delay is a floor; J is the mean added, with a tail of index 3
	Exponential              // the delay is a floor; J is the mean added
)

// String returns the shape's name in lower case.
func (s Shape) String() string {
	if s > Exponential {
		return "unknown"
	}
	return [...]string{"uniform", "normal", "pareto", "exponential"}[s]
}

// defaultCap, in units of J, takes under 1% from the mean of the longest tail.
const defaultCap = 20

// quantile returns the jitter, in units of J, that a share u of packets stay under.
func (s Shape) quantile(u float64) float64 {
	switch s {
	case Normal:
		return math.Sqrt2 * math.Erfinv(2*u-1)
	case Pareto:
		return 2 * (1/math.Cbrt(1-u) - 1)
	case Exponential:
		return -math.Log(1 - u)
	default:
		return 2*u - 1
	}
}

// A jitterProcess correlates jitter in time. It is a Gaussian autoregressive
// (Ornstein-Uhlenbeck) process mapped onto the shape, so that correlation
// leaves the distribution as it was, at any packet rate.
type jitterProcess struct {
	level   float64 // standard normal
	at      time.Duration
	started bool
}

// draw turns the uniform number u into the jitter of a packet sent at now.
func (j *jitterProcess) draw(s *Settings, now time.Duration, u float64) time.Duration {
	if s.JitterCorrelation > 0 {
		kept := 0.0
		if j.started {
			kept = math.Exp(-float64(now-j.at) / float64(s.JitterCorrelation))
		}
		j.level = kept*j.level + math.Sqrt(1-kept*kept)*Normal.quantile(u)
		j.at, j.started = now, true
		u = math.Erfc(-j.level/math.Sqrt2) / 2
	}
	limit := float64(s.JitterCap)
	if limit == 0 {
		limit = defaultCap * float64(s.Jitter)
	}
	return time.Duration(max(-limit, min(limit, s.JitterShape.quantile(u)*float64(s.Jitter))))
}
