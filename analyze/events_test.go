package analyze_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/disparity/disparity/analyze"
	"github.com/disparity/disparity/logformat"
)

// proxy logs 20 packets a second each way for one address, and drops those of a span in one direction.
func proxy(seconds float64, addr string, dir logformat.Direction, from, to float64) *node {
	n := newNode("proxy", logformat.RoleProxy)
	for i := range int(seconds * 20) {
		for _, way := range []logformat.Direction{logformat.Up, logformat.Down} {
			r := logformat.Record{Type: logformat.Packet, Addr: addr, Dir: way, Bytes: 100, DelayMicros: 40_000}
			if t := float64(i) / 20; way == dir && t >= from && t < to {
				r.Drop = "loss"
			}
			n.at(float64(i)/20, r)
		}
	}
	return n.edit(noTick)
}

func TestEpisodeIsFoundAndBlamed(t *testing.T) {
	stalled := func() *node {
		shown := func(t float64) [3]float64 { return line(5)(t - 0.1 - during(5, 5.5, t-5)(t)) }
		c := viewer("a", 10, shown).track("e", "n", 1, 10, tickRate, path(shown).late(-0.05))
		c.header.Addr = "0.0.0.0:5000"
		return c.at(6, logformat.Record{Type: logformat.Marker, Text: "froze"})
	}
	for name, c := range map[string]struct {
		proxy *node
		want  analyze.Cause
	}{
		"packets lost":       {proxy(10, "10.0.0.2:5000", logformat.Down, 4.9, 5.4), analyze.CauseDownlink},
		"mapped":             {proxy(10, "10.0.0.9:1", logformat.Down, 4.9, 5.4), analyze.CauseDownlink},
		"one packet lost":    {proxy(10, "10.0.0.2:5000", logformat.Down, 5, 5.01), analyze.CauseMethod},
		"lost another time":  {proxy(10, "10.0.0.2:5000", logformat.Down, 8, 9), analyze.CauseMethod},
		"lost the other way": {proxy(10, "10.0.0.2:5000", logformat.Up, 4.9, 5.4), analyze.CauseMethod},
		"another's packets":  {proxy(10, "10.0.0.3:6000", logformat.Down, 4.9, 5.4), analyze.CauseUnknown},
	} {
		t.Run(name, func(t *testing.T) {
			r := runWith(t, analyze.Options{Map: map[string]string{"10.0.0.9:1": "a"}}, server(10, line(5)), stalled(), c.proxy)
			if len(r.Episodes) != 1 {
				t.Fatalf("got %+v", r.Episodes)
			}
			e := r.Episodes[0]
			if e.Cause != c.want || e.Method != "m" || e.Tracks != 2 || !slices.Equal(e.Markers, []string{"froze"}) {
				t.Errorf("got %+v", e)
			}
			near(t, "start", &e.StartS, 5, 0.04)
			near(t, "duration", &e.DurationMillis, 500, 40)
			near(t, "peak", &e.Peak, *r.Groups[0].Max, 0)
			near(t, "usual", &e.Usual, 0.5, 1e-6)
		})
	}
}

func TestSteadyLagHasNoEpisodes(t *testing.T) {
	if e := run(t, server(30, strafe(1)), viewer("a", 30, strafe(1).held(0.05).late(0.1))).Episodes; len(e) > 0 {
		t.Errorf("got %+v", e)
	}
}

func TestEntityOutOfSightIsNoHitch(t *testing.T) {
	s := func() *node { return server(10, line(5)).track("f", "", 0, 10, tickRate, line(3)) }
	if e := run(t, s(), behind(10).without(4, 6).track("f", "m", 1, 10, tickRate, line(3))).Episodes; len(e) > 0 {
		t.Errorf("got %+v", e)
	}
	e := run(t, s(), behind(10).track("f", "m", 1, 10, tickRate, line(3)).without(4, 4.5)).Episodes
	if len(e) != 1 || e[0].Cause != analyze.CauseClientHitch || math.Abs(e[0].Peak-3.5) > 1e-6 {
		t.Errorf("got %+v", e)
	}
}

func TestSummariesOfEvents(t *testing.T) {
	s, c := server(11, line(5)), behind(11).track("me", "r", 1, 11, tickRate, line(1))
	s.track("me", "", 0, 11, tickRate, line(1))
	c.edit(func(r *logformat.Record) { r.Own = r.Entity == "me" })
	for i, hits := range [][2]bool{{true, true}, {true, true}, {true, true}, {true, false}, {false, false}} {
		at, shot := float64(i+2), logformat.Record{Type: logformat.Shot, ID: fmt.Sprint(i), Entity: "me", Target: "e", Hit: hits[0]}
		c.at(at, shot).at(at, logformat.Record{Type: logformat.Correction, Entity: "me", Method: "r", Distance: at})
		c.at(at, logformat.Record{Type: logformat.Traffic, SentBytes: 700, ReceivedBytes: 1500})
		shot.Hit = hits[1]
		s.at(at+0.1, shot)
	}
	c.at(9, logformat.Record{Type: logformat.Shot, ID: "lost", Entity: "me", Target: "e"})
	r := run(t, s, c, proxy(10, "10.0.0.2:5000", logformat.Down, 1, 2))

	h := r.Hits[0]
	if h.Shots != 5 || h.ClientOnly != 1 || h.Unjudged != 1 {
		t.Errorf("hits: %+v", h)
	}
	near(t, "agreement", h.Agreement, 0.8, 0)
	near(t, "confirmed", h.Confirmed, 0.75, 0)
	near(t, "behind cover", h.BehindCover, 1.5, 1e-6)
	near(t, "corrections a minute", r.Corrections[0].PerMin, 30, 0.1)
	near(t, "mean correction", &r.Corrections[0].Mean, 4, 0)
	near(t, "bytes sent", &r.Traffic[0].SentPerS, 700, 1e-9)
	near(t, "bytes through the proxy", r.Links[1].BytesPerS, 2000, 1e-6)
	near(t, "delay", r.Links[1].P95DelayMillis, 40, 0)
	if l := r.Links[1]; l.Dir != "down" || l.Dropped != 20 || r.Pairs[1].Mover != "a" || r.Pairs[1].View != analyze.Own {
		t.Errorf("link %+v, pair %+v", l, r.Pairs[1])
	}
}

func TestVerdictsAndModels(t *testing.T) {
	r := run(t, busyMatch()...)
	v := r.Verdicts[0]
	if v.Method != "newest" || v.Baseline != "lerp" || v.Finding != "closer" || v.View != analyze.Remote {
		t.Errorf("got %+v", v)
	}
	near(t, "difference", v.Difference, *r.Methods[0].Mean-*r.Methods[1].Mean, 1e-9)
	if m := r.Models[0]; m.Formula != "disparity ~ velocity + method + (1 | client)" || m.Rows != r.Methods[0].Samples+r.Methods[1].Samples {
		t.Errorf("got %s on %d rows", m.Formula, m.Rows)
	}
	if m := runWith(t, analyze.Options{PoolViews: true, Baseline: "newest"}, busyMatch()...).Models[0]; m.View != analyze.Pooled || len(m.Methods) != 3 || m.Methods[0] != "newest" {
		t.Errorf("pooled views: %+v", m)
	}
	if v := runWith(t, analyze.Options{To: 4e9}, busyMatch()...).Verdicts[0]; v.Finding != "too-little-evidence" || v.Reason == "" {
		t.Errorf("three seconds gave %+v", v)
	}
}

func TestIntervalOfTheMeanCoversIt(t *testing.T) {
	const runs = 100
	covered := 0
	for seed := range uint64(runs) {
		random, drift := rand.New(rand.NewPCG(seed, 5)), 0.0
		noisy := line(5).plus(func(float64) float64 {
			drift = 0.9*drift + 0.1*random.NormFloat64()
			return 2 + drift
		})
		s := newNode("server", logformat.RoleServer).track("e", "", 0, 30, 2, line(5))
		options := analyze.Options{SkipModels: true, SkipEpisodes: true, SkipBreakdowns: true}
		if ci := runWith(t, options, s, client("a").track("e", "m", 0, 30, 16, noisy)).Groups[0].MeanCI; ci[0] < 2 && 2 < ci[1] {
			covered++
		}
	}
	if covered < 87 || covered == runs {
		t.Errorf("%d of %d intervals cover the true mean", covered, runs)
	}
}

func TestBlocksAreWhatSpansGive(t *testing.T) {
	row := runWith(t, analyze.Options{Blocks: true}, busyMatch()...).Methods[0]
	samples := 0
	for _, b := range row.Blocks {
		samples += b.Samples
		near(t, "mean from parts", row.Mean, (*b.Within.Mean*float64(b.Samples)+*b.Without.Mean*float64(row.Samples-b.Samples))/float64(row.Samples), 1e-9)
		near(t, "max from parts", row.Max, max(*b.Within.Max, *b.Without.Max), 0)
	}
	if samples != row.Samples || len(row.Blocks) < 3 || encode(t, row.PerSession[0].Within) != encode(t, row.Measures) {
		t.Errorf("%d blocks hold %d of %d samples; the session has %+v", len(row.Blocks), samples, row.Samples, row.PerSession)
	}
}

func TestManySessionsAreTheirOwnBlocks(t *testing.T) {
	var nodes []*node
	for i := range 11 {
		nodes = append(nodes, server(3, line(5)).in(fmt.Sprint(i)), behind(3).in(fmt.Sprint(i)))
	}
	if row := runWith(t, analyze.Options{Blocks: true, SkipModels: true}, nodes...).Methods[0]; len(row.Blocks) != 11 || len(row.PerSession) != 11 {
		t.Errorf("%d blocks and %d sessions", len(row.Blocks), len(row.PerSession))
	}
}

func TestTimelines(t *testing.T) {
	r := runWith(t, analyze.Options{Timelines: true}, server(5, line(5).plus(during(2, 99, 50))), behind(6), proxy(5, "x", logformat.Up, 1, 2))
	line := r.Timelines[0]
	shown := line.Shown[0]
	if !slices.Equal(line.Truth[0].Breaks, []int{128}) || shown.TimeS[0] != 1 || shown.Disparity[0] != 1 || !math.IsNaN(float64(shown.Disparity[300])) {
		t.Errorf("breaks %v; disparity %g at %g s, and %g after the end", line.Truth[0].Breaks, shown.Disparity[0], shown.TimeS[0], shown.Disparity[300])
	}
	if up := line.Packets[0]; up.Dir != "up" || !up.Dropped[20] || up.DelayMillis[0] != 40 {
		t.Errorf("packets: %+v", up)
	}
}
