package analyze_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/montanaflynn/stats"

	"github.com/disparity/disparity/analyze"
	"github.com/disparity/disparity/logformat"
)

func TestMeanIsWhatArithmeticPredicts(t *testing.T) {
	for _, c := range []struct {
		name             string
		p                path
		lag, want        float64
		offset, ppm, fps float64
	}{
		{"line", line(5), 0.2, 1, 0, 0, 64},
		{"clock hours ahead", line(5), 0.2, 1, 7 * 3600, 0, 60},
		{"clock hours behind and fast", line(12), 0.035, 0.42, -3 * 3600, 200, 144},
		{"predicted", line(5), -0.08, 0.4, 12, -80, 30},
		{"circle", circle(10, 5), 0.15, 20 * math.Sin(0.15*5/10/2), 5 * 3600, 50, 240},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := run(t, server(12, c.p).skewed(100, -20), client("alice").track("e", "m", 1, 11, c.fps, c.p.late(c.lag)).skewed(c.offset, c.ppm))
			quiet(t, r)
			g := r.Groups[0]
			for name, got := range map[string]*float64{"mean": g.Mean, "p50": g.P50, "p99": g.P99, "max": g.Max, "pooled mean": r.Methods[0].Mean} {
				near(t, name, got, c.want, 0.001*c.want)
			}
			near(t, "lag", g.LagMillis, c.lag*1e3, 0.02)
			near(t, "residual", g.Residual, 0, 1e-4)
			near(t, "snaps", g.SnapsPerMin, 0, 0)
			near(t, "freezes", g.FreezeShare, 0, 0)
			near(t, "clock bound", g.ClockBoundMicros, 300, 0)
			near(t, "clock bound in distance", g.ClockBound, 300e-6**g.MeanSpeed, 1e-12)
			near(t, "seconds", &g.Seconds, 10, 0.04)
			near(t, "offset", r.Clocks[1].OffsetMicros, epoch-c.offset*1e6, 1)
			near(t, "drift", r.Clocks[1].DriftPPM, c.ppm, 0.1)
			if g.Join != analyze.JoinTime || g.Coverage != 1 || g.Samples != int(10*c.fps)+1 || g.View != analyze.Remote {
				t.Errorf("got %+v", g)
			}
		})
	}
}

func TestPercentilesAreType7(t *testing.T) {
	var values stats.Float64Data
	options := analyze.Options{EachSample: func(s *analyze.Sample) error {
		values = append(values, s.Disparity)
		return nil
	}}
	r := runWith(t, options, server(20, wander), viewer("a", 20, path(wander).late(0.1)), viewer("b", 15, path(wander).held(0.1)))
	m := r.Methods[0]
	for percent, got := range map[float64]*float64{50: m.P50, 95: m.P95, 99: m.P99, 100: m.Max} {
		want, _ := values.Percentile(percent)
		near(t, fmt.Sprint("p", percent), got, want, 1e-12)
		near(t, fmt.Sprint("quantile ", percent), &r.Breakdowns[0].Quantiles[int(percent)], want, 0.01*want)
	}
	mean, _ := values.Mean()
	near(t, "mean", m.Mean, mean, 1e-12)
}

func TestFastClientDoesNotOutvoteSlowOne(t *testing.T) {
	p := line(5)
	r := run(t, server(12, p), client("fast").track("e", "m", 1, 11, 240, p.late(0.1)), client("slow").track("e", "m", 1, 11, 30, p.late(0.3)))
	near(t, "pooled mean", r.Methods[0].Mean, 1, 0.002)
	near(t, "pooled p95", r.Methods[0].P95, 1.5, 1e-6)
	near(t, "spread", &r.Fairness[0].Spread, 1, 1e-6)
	if f := r.Fairness[0]; f.Best != "fast" || f.Worst != "slow" {
		t.Errorf("got %+v", f)
	}
}

func TestLag(t *testing.T) {
	still := path(func(float64) [3]float64 { return [3]float64{1, 2, 3} })
	toAndFro := path(func(t float64) [3]float64 { return [3]float64{math.Sin(t * math.Pi), 0, 0} })
	pausing := path(func(t float64) [3]float64 { return line(5)(min(max(t, 14), 17)) })
	changing := path(func(t float64) [3]float64 { return strafe(1)(t - 0.1 - during(20, 99, 0.6)(t)) })
	for _, c := range []struct {
		name           string
		truth, shown   path
		lag, tolerance float64 // NaN for unknown
	}{
		{"strafing", strafe(1), strafe(1).late(0.9), 900, 0.1},
		{"far behind", wander, path(wander).late(4.2), 4200, 0.1},
		{"far ahead", wander, path(wander).late(-2), -2000, 0.1},
		{"periodic", toAndFro, toAndFro.late(0.3), 300, 0.1},
		{"stepping", strafe(2), strafe(2).held(4.0 / 64).late(0.125), 125 + 1500.0/64, 2},
		{"mostly still", pausing, pausing.late(0.25), 250, 0.1},
		{"beside its path", wander, path(wander).late(0.2).plus(func(t float64) float64 { return 0.05 * math.Sin(40*t) }), 200, 1},
		{"changing", strafe(1), changing, 100, 0.1},
		{"still", still, still.plus(during(0, 99, 0.5)), math.NaN(), 0},
		{"beyond 5 s on a line", line(5), line(5).late(7), math.NaN(), 0},
		{"beyond 5 s", wander, path(wander).late(8), math.NaN(), 0},
		{"never moved", strafe(1), still, math.NaN(), 0},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := run(t, server(30, c.truth), viewer("a", 30, c.shown))
			g := r.Groups[0]
			if math.IsNaN(c.lag) {
				unknown(t, "lag", g.LagMillis)
			} else {
				near(t, "lag", g.LagMillis, c.lag, c.tolerance)
				quiet(t, r)
			}
			switch c.name {
			case "changing":
				near(t, "residual", g.Residual, 0, 1e-3)
			case "beside its path":
				near(t, "residual", g.Residual, 0.05*2/math.Pi, 0.002)
			case "still":
				near(t, "residual", g.Residual, 0.5, 1e-9)
				unknown(t, "freezes", g.FreezeShare)
			case "beyond 5 s", "beyond 5 s on a line":
				says(t, r.Warnings, "a: ", "over 5 s")
				unknown(t, "residual", g.Residual)
			case "never moved":
				near(t, "freezes", g.FreezeShare, 1, 0.01)
			}
		})
	}
}

func TestSmoothnessIgnoresFrameRate(t *testing.T) {
	p := circle(30, 4.5)
	jumps := p.late(0.1).plus(func(t float64) float64 { return math.Mod(math.Floor(t/5+0.51), 2) })
	frozen := path(func(t float64) [3]float64 { return p(t - 0.1 - max(0, math.Mod(t+0.1, 10)-9.5)*during(0, 99, 1)(t)) })
	backing := path(func(t float64) [3]float64 { return p(t - 0.1 - 1.6*max(0, 0.15-math.Abs(math.Mod(t, 6)-3))) })
	for _, fps := range []float64{30, 60, 240} {
		t.Run(fmt.Sprint(fps), func(t *testing.T) {
			c := client("a")
			for method, shown := range map[string]path{"1 jumps": jumps, "2 frozen": frozen, "3 backing": backing, "4 stepping": p.held(0.05), "5 ticking": p.held(1.0 / 64)} {
				c.track("e", method, 1, 31, fps, shown)
			}
			g := run(t, server(32, p), c).Groups
			near(t, "snaps", g[0].SnapsPerMin, 12, 0.01)
			near(t, "freezes with snaps", g[0].FreezeShare, 0, 0)
			near(t, "freezes", g[1].FreezeShare, 0.05, 0.004)
			near(t, "snaps after freezes", g[1].SnapsPerMin, 6, 0.01)
			near(t, "reversals", g[2].ReversalsPerMin, 10, 0.01)
			near(t, "freezes between snapshots", g[3].FreezeShare, 1.0/3, 0.02)
			near(t, "snaps between snapshots", g[3].SnapsPerMin, 0, 0)
			near(t, "freezes between ticks", g[4].FreezeShare, 0, 0.01)
			near(t, "reversals between ticks", g[4].ReversalsPerMin, 0, 0)
		})
	}
}

func TestTurnsOfTheTruthAreNotReversals(t *testing.T) {
	g := run(t, server(30, strafe(3)), client("a").track("e", "m", 1, 30, 90, strafe(3).late(0.237))).Groups[0]
	near(t, "reversals", g.ReversalsPerMin, 0, 0)
	near(t, "snaps", g.SnapsPerMin, 0, 0)
	near(t, "freezes", g.FreezeShare, 0, 0)
}

func TestViewErrorTellsWrongFromLate(t *testing.T) {
	c := viewer("a", 10, path(wander).late(0.25).plus(during(0, 99, 0.125))).edit(func(r *logformat.Record) {
		r.HasViewTick, r.ViewTick = true, float64(r.Tick)-16
	})
	near(t, "view error", run(t, server(10, wander), c).Groups[0].ViewError, 0.125, 1e-9)
	unknown(t, "view error", run(t, server(10, wander), viewer("a", 10, wander)).Groups[0].ViewError)
}

func TestTruthIsNotContinuedAcrossBreaks(t *testing.T) {
	jumping := line(5).plus(during(5, 99, 100))
	offTick := func(p path) *node { return client("a").track("e", "m", 1.005, 9, tickRate, p) }
	for name, c := range map[string]struct {
		server *node
		shown  path
		lost   int
	}{
		"teleport":         {server(10, line(5).plus(during(5, 99, 0.2))).at(5, logformat.Record{Type: logformat.Teleport, Entity: "e"}), line(5).plus(during(5, 99, 0.2)), 1},
		"teleport, late":   {server(10, jumping).at(5.0001, logformat.Record{Type: logformat.Teleport, Entity: "e"}), jumping, 1},
		"guessed teleport": {server(10, jumping), jumping, 1},
		"despawn":          {server(10, line(5)).without(5, 5.5).at(5, logformat.Record{Type: logformat.Despawn, Entity: "e"}), line(5), 32},
		"long gap":         {server(10, line(5)).without(5, 6.5), line(5), 96},
		"short gap":        {server(10, line(5)).without(5, 6), line(5), 0},
	} {
		t.Run(name, func(t *testing.T) {
			g := run(t, c.server, offTick(c.shown)).Groups[0]
			near(t, "max", g.Max, 0, 1e-9)
			near(t, "snaps", g.SnapsPerMin, 0, 0)
			if g.Logged-g.Samples != c.lost {
				t.Errorf("%d samples were not joined, want %d", g.Logged-g.Samples, c.lost)
			}
		})
	}
}

func TestClientsJumpIsNeverTakenForTeleport(t *testing.T) {
	g := run(t, server(11, line(5)), viewer("a", 11, line(5).plus(during(5, 5.01, 100)))).Groups[0]
	near(t, "max", g.Max, 100, 1e-9)
	near(t, "p99", g.P99, 0, 1e-9)
	near(t, "snaps", g.SnapsPerMin, 6, 0.01)
}

func TestBreakdowns(t *testing.T) {
	s := server(30, wander).at(0, logformat.Record{Type: logformat.Input, Entity: "e", Action: "run"}).
		at(20, logformat.Record{Type: logformat.Input, Entity: "e", Action: "jump"})
	r := run(t, s, viewer("a", 30, path(wander).late(0.02)))
	b := r.Breakdowns[0]
	near(t, "slope", &b.SpeedLine.Slope, 0.02, 2e-4)
	samples := 0
	for _, bin := range b.BySpeed {
		near(t, "mean of a bin", &bin.Mean, 0.02*bin.At, 0.002)
		samples += bin.Samples
	}
	if samples != r.Methods[0].Samples || len(b.BySpeed) < 8 || len(b.ByAcceleration) < 8 {
		t.Errorf("%d samples in %d bins", samples, len(b.BySpeed))
	}
	if in := b.ByInput; len(in) != 2 || in[0].Action != "jump" || in[0].Samples != 641 || in[1].Samples != 19*64 {
		t.Errorf("by input: %+v", in)
	}
	near(t, "the model's slope", &r.Models[0].Fixed[1].Estimate, b.SpeedLine.Slope, 1e-9)
}

func TestAccelerationIgnoresUnevenTicks(t *testing.T) {
	p := circle(10, 5)
	s := server(10, p).edit(func(r *logformat.Record) { r.TimeMicros += r.Tick % 2 * 15_000 })
	options := analyze.Options{From: 2e9, To: 8e9, EachSample: func(s *analyze.Sample) error {
		if math.Abs(s.Velocity-5) > 0.001 || math.Abs(s.Acceleration-2.5) > 0.001 {
			return fmt.Errorf("got %+v", s)
		}
		return nil
	}}
	runWith(t, options, s, viewer("a", 10, p))
}
