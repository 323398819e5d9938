package analyze

import (
	"maps"
	"math"
	"slices"

	"github.com/montanaflynn/stats"

	"github.com/disparity/disparity/analyze/internal/quantile"
	"github.com/disparity/disparity/analyze/internal/track"
)

// scales chooses the bins of speed and acceleration.
func (a *analysis) scales() (speed, accel track.Scale) {
	var topSpeed, topAccel float64
	for _, g := range a.groups {
		for _, t := range g.tracks {
			if t.Truth != nil {
				topSpeed, topAccel = max(topSpeed, t.Truth.Top), max(topAccel, t.Truth.TopAccel)
			}
		}
	}
	return scaleTo(topSpeed), scaleTo(topAccel)
}

// scaleTo returns bins of a round width that reach just past top.
func scaleTo(top float64) track.Scale {
	if top < 1e-9 {
		return track.Scale{Width: 1, Count: 1}
	}
	least := top / (track.Bins - 2)
	width := math.Pow10(int(math.Floor(math.Log10(least))))
	for _, factor := range []float64{1, 2, 5, 10} {
		if factor*width >= least {
			width *= factor
			break
		}
	}
	return track.Scale{Width: width, Count: int(top*1.001/width) + 1}
}

func (a *analysis) breakdown(groups []*group, values *quantile.Set) *Breakdown {
	first := groups[0]
	b := &Breakdown{Pool: first.pool, View: first.view, Method: first.method, Quantiles: []float64{}}
	if values != nil {
		var percents [101]float64
		for i := range percents {
			percents[i] = float64(i) / 100
		}
		b.Quantiles = values.Approximate(percents[:]...)
		b.Quantiles[0], b.Quantiles[100] = values.Min, values.Max
	}
	b.BySpeed, b.SpeedLine = profile(groups, a.speedScale, func(t *track.Tally) *track.Profile { return &t.BySpeed })
	b.ByAcceleration, b.AccelerationLine = profile(groups, a.accelScale, func(t *track.Tally) *track.Profile { return &t.ByAccel })
	b.ByInput = byInput(groups)
	return b
}

func meanAndSD(b track.Bin) (mean, sd float64) {
	mean = b.Sum / b.N
	return mean, math.Sqrt(max(b.Squares/b.N-mean*mean, 0))
}

func profile(groups []*group, scale track.Scale, of func(*track.Tally) *track.Profile) ([]Bin, *Line) {
	var weighted, counted track.Profile
	for _, g := range groups {
		weighted.Add(of(&g.tally), g.weight())
		counted.Add(of(&g.tally), 1)
	}
	bins := []Bin{}
	var all track.Bin
	for i, b := range weighted.Bins {
		if b.N > 0 {
			mean, sd := meanAndSD(b)
			bins = append(bins, Bin{float64(i) * scale.Width, float64(i+1) * scale.Width, b.X / b.N, int(counted.Bins[i].N), mean, sd})
			all.Add(b, 1)
		}
	}
	y, sd := meanAndSD(all)
	x := all.X / all.N
	variance, covariance := weighted.Squares/all.N-x*x, weighted.Product/all.N-x*y
	// A predictor that varies by under 1% does so by the rounding of positions.
	if !(variance > 1e-4*x*x) {
		return bins, nil
	}
	line := &Line{Slope: covariance / variance}
	if line.Intercept = y - line.Slope*x; sd > 1e-6*y {
		line.R2 = min(line.Slope*covariance/(sd*sd), 1)
	}
	return bins, line
}

func byInput(groups []*group) []InputBin {
	weighted, counts := map[string]track.Bin{}, map[string]int{}
	for _, g := range groups {
		for i, b := range g.tally.ByInput {
			if action := g.Session.Actions[i]; b.N > 0 {
				sum := weighted[action]
				sum.Add(b, g.weight())
				weighted[action], counts[action] = sum, counts[action]+int(b.N)
			}
		}
	}
	bins := []InputBin{}
	for _, action := range slices.Sorted(maps.Keys(counts)) {
		mean, sd := meanAndSD(weighted[action])
		bins = append(bins, InputBin{action, counts[action], mean, sd})
	}
	return bins
}

func (a *analysis) addPairs(r *Result) {
	for _, g := range a.groups {
		for _, t := range g.tracks {
			n := len(t.Disparities)
			if n == 0 {
				continue
			}
			pair := Pair{Session: g.Session.Name, Client: g.Name, Entity: t.Truth.Entity, View: g.view, Method: g.method, Samples: n, Mean: t.Sum / float64(n), Max: t.Max}
			if mover := g.Session.Movers[pair.Entity]; mover != nil {
				pair.Mover = mover.Name
			}
			r.Pairs = append(r.Pairs, pair)
		}
	}
}

func (a *analysis) addFairness(r *Result) {
	type key struct {
		session, method string
		view            View
	}
	var keys []key
	means, clients := map[key]stats.Float64Data{}, map[key][]string{}
	for _, row := range r.Groups {
		if k := (key{row.Session, row.Method, row.View}); row.Mean != nil && !row.Host {
			if means[k] == nil {
				keys = append(keys, k)
			}
			means[k], clients[k] = append(means[k], *row.Mean), append(clients[k], row.Client)
		}
	}
	for _, k := range keys {
		values := means[k]
		sd, err := values.StandardDeviationSample()
		if err != nil || len(values) < 2 {
			continue
		}
		low, high := slices.Min(values), slices.Max(values)
		r.Fairness = append(r.Fairness, Fairness{
			Session: k.session, View: k.view, Method: k.method, Clients: len(values),
			Best: clients[k][slices.Index(values, low)], Worst: clients[k][slices.Index(values, high)],
			Min: low, Max: high, Spread: high - low, SD: sd, Ratio: figure(high / low),
		})
	}
}
