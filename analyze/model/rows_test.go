package model_test

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/disparity/disparity/analyze/model"
)

type row struct {
	track                                      model.Track
	seconds, disparity, velocity, acceleration float64
}

func tableOf(rows []row) *model.Table {
	var table model.Table
	var series *model.Series
	for i, r := range rows {
		if i == 0 || r.track != rows[i-1].track {
			series = table.Series(r.track)
		}
		series.Add(r.seconds, r.disparity, r.velocity, r.acceleration)
	}
	return &table
}

// analyze also checks that JSON can hold the result, so that no test passes with a NaN.
func analyze(t testing.TB, table *model.Table, options model.Options) *model.Result {
	t.Helper()
	result, err := model.Analyze(table, options)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := json.Marshal(result); err != nil {
		t.Fatalf("%v in %+v", err, result)
	}
	return result
}

func near(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance+4e-16*math.Abs(want)) {
		t.Errorf("%s = %.12g, want %.12g within %.3g", what, got, want, tolerance)
	}
}

// game describes simulated logs: every client sees every entity by every method.
type game struct {
	seconds, rate           float64
	runs, clients, entities int
	// rho is the lag-1 autocorrelation of each track's noise. With smooth, the
	// noise is filtered twice, as that of an interpolated track is.
	rho    float64
	smooth bool
	noise  float64
	// By method, which is named m0, m1 and so on.
	offsets, slopes []float64
	perAcceleration float64
}

func smallGame() game {
	return game{seconds: 10, rate: 64, runs: 1, clients: 3, entities: 1, rho: 0.95, noise: 0.1, offsets: []float64{0, 0}}
}

// wander returns a stationary series of unit variance.
func wander(random *rand.Rand, n int, rho float64, smooth bool) []float64 {
	const warmUp = 100
	values := make([]float64, n+warmUp)
	x := random.NormFloat64()
	y, scale := x, math.Sqrt(1-rho*rho)
	for i := range values {
		x = rho*x + scale*random.NormFloat64()
		y = rho*y + (1-rho)*x
		values[i] = x
		if smooth {
			values[i] = y * math.Sqrt2
		}
	}
	return values[warmUp:]
}

func (g game) each(seed uint64, visit func(model.Track) func(seconds, disparity, velocity, acceleration float64)) {
	random := rand.New(rand.NewPCG(seed, 1))
	n := int(g.seconds * g.rate)
	for run := range g.runs {
		for client := range g.clients {
			level := 0.5 + 0.1*random.NormFloat64()
			for entity := range g.entities {
				speed, push := wander(random, n, 0.98, false), wander(random, n, 0.9, false)
				for m, offset := range g.offsets {
					add := visit(model.Track{Run: fmt.Sprint("run", run), Client: fmt.Sprintf("c%d%d", run, client), Entity: fmt.Sprint(entity), Method: fmt.Sprint("m", m)})
					slope := 0.1
					if g.slopes != nil {
						slope = g.slopes[m]
					}
					for i, noise := range wander(random, n, g.rho, g.smooth) {
						v, a := math.Abs(4+1.5*speed[i]), math.Abs(10*push[i])
						add(float64(i)/g.rate, level+offset+slope*v+g.perAcceleration*a+g.noise*noise, v, a)
					}
				}
			}
		}
	}
}

func (g game) rows(seed uint64) (rows []row) {
	g.each(seed, func(track model.Track) func(float64, float64, float64, float64) {
		return func(seconds, y, v, a float64) { rows = append(rows, row{track, seconds, y, v, a}) }
	})
	return rows
}

func (g game) table(seed uint64) *model.Table {
	var table model.Table
	g.each(seed, func(track model.Track) func(float64, float64, float64, float64) { return table.Series(track).Add })
	return &table
}
