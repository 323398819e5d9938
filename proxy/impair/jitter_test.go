package impair

import (
	"math"
	"slices"
	"testing"
	"time"

	"gonum.org/v1/gonum/stat"
)

func delaysOf(all []outcome) []float64 {
	delays := make([]float64, len(all))
	for i, o := range all {
		delays[i] = o.delayMS()
	}
	return delays
}

func TestJitterHasItsShape(t *testing.T) {
	for shape, want := range map[Shape]struct {
		mean float64
		cdf  func(x float64) float64 // of the jitter, in units of J
	}{
		Uniform:     {100, func(x float64) float64 { return (x + 1) / 2 }},
		Normal:      {100, func(x float64) float64 { return (1 + math.Erf(x/math.Sqrt2)) / 2 }},
		Pareto:      {110, func(x float64) float64 { return 1 - math.Pow(1+x/2, -3) }},
		Exponential: {110, func(x float64) float64 { return 1 - math.Exp(-x) }},
	} {
		for _, correlation := range []time.Duration{0, 10 * ms} {
			s := Settings{Delay: 100 * ms, Jitter: 10 * ms, JitterShape: shape, JitterCorrelation: correlation, JitterReorders: true}
			delays := delaysOf(play(newPath(s), 40_000, 10*ms))
			slices.Sort(delays)
			worst := 0.0
			for i, d := range delays {
				worst = max(worst, math.Abs(want.cdf((d-100)/10)-float64(i)/float64(len(delays))))
			}
			name := shape.String() + ", correlated over " + correlation.String()
			near(t, name+": Kolmogorov distance", worst, 0, 0.012)
			near(t, name+": mean", stat.Mean(delays, nil), want.mean, 0.35)
		}
	}
}

func TestJitterIsCappedAndNeverNegative(t *testing.T) {
	for _, c := range []struct {
		Settings
		low, high float64
	}{
		{Settings{Delay: 5 * ms, Jitter: 10 * ms, JitterShape: Normal, JitterCap: 15 * ms}, 0, 20},
		{Settings{Delay: 50 * ms, Jitter: 10 * ms, JitterCap: 4 * ms}, 46, 54},
		{Settings{Jitter: ms, JitterShape: Pareto}, 0, 20},
	} {
		delays := delaysOf(play(newPath(c.Settings), 20_000, time.Second))
		near(t, "shortest", slices.Min(delays), c.low, 0.001)
		near(t, "longest", slices.Max(delays), c.high, 0)
	}
}

func TestCorrelationFollowsTimeNotPackets(t *testing.T) {
	const constant = 100 * ms
	for _, gap := range []time.Duration{10 * ms, 50 * ms} {
		s := Settings{Delay: 100 * ms, Jitter: 10 * ms, JitterShape: Normal, JitterCorrelation: constant, JitterReorders: true}
		delays, lag := delaysOf(play(newPath(s), 100_000, gap)), int(constant/gap)
		near(t, "correlation after one time constant", stat.Correlation(delays[lag:], delays[:len(delays)-lag], nil), 1/math.E, 0.025)
	}
}

func TestJitterKeepsOrderUnlessAsked(t *testing.T) {
	s := Settings{Delay: 100 * ms, Jitter: 20 * ms}
	kept := play(newPath(s), 50_000, time.Second/60)
	near(t, "share overtaken", overtaken(kept), 0, 0)
	near(t, "mean delay, raised by waiting", stat.Mean(delaysOf(kept), nil), 101.4, 0.2)
	s.JitterReorders = true
	near(t, "share overtaken when free", overtaken(play(newPath(s), 50_000, time.Second/60)), 0.175, 0.01)
}
