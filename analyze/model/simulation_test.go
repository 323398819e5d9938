package model_test

import (
	"flag"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/disparity/disparity/analyze/model"
)

var trials = flag.Int("trials", 150, "simulated games for each design")

func covers(e model.Estimate, truth float64) bool { return e.CI[0] <= truth && truth <= e.CI[1] }

func decided(v model.Verdict) bool { return v.Outcome == model.Closer || v.Outcome == model.Further }

// No method differs and acceleration does nothing, so every finding is false.
func TestFalsePositivesStayUnderTenPercent(t *testing.T) {
	designs := map[string]func(*game){
		"10 s":              func(*game) {},
		"10 s smooth":       func(g *game) { g.smooth = true },
		"10 s six methods":  func(g *game) { g.offsets, g.clients = make([]float64, 6), 2 },
		"60 s one client":   func(g *game) { g.seconds, g.clients = 60, 1 },
		"three runs of 6 s": func(g *game) { g.seconds, g.runs, g.clients = 6, 3, 1 },
	}
	for name, adjust := range designs {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			g := smallGame()
			adjust(&g)
			naive, verdicts, acceleration, slopeMissed := falseFindings(t, g)
			t.Logf("false: the model's p %.1f%%, any verdict %.1f%%, acceleration %.1f%%, velocity's interval %.1f%%", naive, verdicts, acceleration, slopeMissed)
			if naive < 50 {
				t.Error("the simulation is too easy: it does not fool the model's own p value")
			}
			if verdicts >= 10 || acceleration >= 12 || slopeMissed >= 12 {
				t.Error("too many false findings")
			}
		})
	}
}

// falseFindings returns percentages of the simulated games.
func falseFindings(t *testing.T, g game) (naive, verdicts, acceleration, slopeMissed float64) {
	t.Helper()
	count := func(percent *float64, found bool) {
		if found {
			*percent += 100 / float64(*trials)
		}
	}
	for seed := range uint64(*trials) {
		result := analyze(t, g.table(seed), model.Options{})
		count(&naive, result.Fits[0].Fixed[2].P < 0.05)
		count(&verdicts, slices.ContainsFunc(result.Verdicts, decided))
		count(&acceleration, result.Acceleration.Clear)
		count(&slopeMissed, !covers(result.Velocity.Estimate, 0.1))
	}
	return naive, verdicts, acceleration, slopeMissed
}

func TestTenSecondsDecideLargeDifferences(t *testing.T) {
	g := smallGame()
	g.entities, g.offsets = 2, []float64{0, -0.3, 0.3, 0}
	const games = 40
	var found, covered, invented int
	for seed := range uint64(games) {
		for _, v := range analyze(t, g.table(seed), model.Options{Unit: "m"}).Verdicts {
			switch {
			case v.Against != "m0":
			case v.Method == "m1" && v.Outcome == model.Closer, v.Method == "m2" && v.Outcome == model.Further:
				found++
				if covers(v.Difference, map[string]float64{"m1": -0.3, "m2": 0.3}[v.Method]) {
					covered++
				}
				if !strings.Contains(v.Text, " m "+string(v.Outcome)+" than `m0`, 95% interval 0.") {
					t.Errorf("text is %q", v.Text)
				}
			case decided(v):
				invented++
			}
		}
	}
	t.Logf("of %d differences %d were found and %d covered; %d were invented", 2*games, found, covered, invented)
	if found < 2*games*95/100 || covered < found*85/100 || invented > games/8 {
		t.Error("too few found or covered, or too many invented")
	}
}

func TestSlopesAndAccelerationAreRecovered(t *testing.T) {
	g := smallGame()
	g.seconds, g.slopes, g.perAcceleration = 120, []float64{0.25, 0.05}, 0.01
	result := analyze(t, g.table(1), model.Options{Unit: "m"})
	for place, want := range []float64{0.05, 0.25} {
		m := result.Methods[place]
		near(t, m.Name+" slope", m.Slope.Value, want, 0.01)
		near(t, m.Name+" interval width", m.Slope.CI[1]-m.Slope.CI[0], 0.015, 0.012)
		near(t, m.Name+" line at the mean speed", *m.Intercept+4*m.Slope.Value, m.Mean.Value, 0.05)
	}
	if a := result.Acceleration; !a.Clear || !covers(a.Estimate, 0.01) || !strings.HasPrefix(a.Text, "acceleration explains ") {
		t.Errorf("acceleration = %+v", a)
	}
	if v := result.Velocity; !v.Clear || !strings.HasPrefix(v.Text, "each m/s adds 0.1") {
		t.Errorf("velocity = %+v", v)
	}
}

// As with a car: the speed drifts, and the difference with it, but one method always has a tenth of the error.
func TestASteadyRatioDecidesWhereTheDifferenceDrifts(t *testing.T) {
	var table model.Table
	for m := range 12 {
		series := table.Series(model.Track{Method: fmt.Sprintf("m%02d", m)})
		for i := range 640 {
			seconds := float64(i) / 64
			speed := 6 + 0.4*seconds
			lag := 0.02 + 0.001*math.Sin(float64(i*i+m))
			if m == 0 {
				lag *= 10
			}
			series.Add(seconds, lag*speed, speed, 0)
		}
	}
	v := analyze(t, &table, model.Options{}).Verdicts[0]
	if v.Against != "m00" || v.Outcome != model.Closer || v.DF != 2 || !covers(v.Difference, -0.18*8) {
		t.Errorf("got %+v", v)
	}
}
