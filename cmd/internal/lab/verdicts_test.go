package lab_test

import (
	"flag"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/disparity/disparity/analyze"
	"github.com/disparity/disparity/analyze/gate"
	"github.com/disparity/disparity/cmd/internal/game"
	"github.com/disparity/disparity/cmd/internal/game/client"
	"github.com/disparity/disparity/cmd/internal/lab"
	"github.com/disparity/disparity/cmd/internal/netcode"
	"github.com/disparity/disparity/proxy/impair"
	"github.com/disparity/disparity/proxy/scenario"
)

var verdictSeeds = flag.Int("verdict-seeds", 0, "measure verdicts on this many seeds, with all the demo's methods")

// playLikeTheDemo analyses ten seconds of three bots, on the demo's three links.
func playLikeTheDemo(t *testing.T, seed int, methods string, options analyze.Options) *analyze.Result {
	t.Helper()
	specs, err := netcode.ParseList(methods)
	if err != nil {
		t.Fatal(err)
	}
	match := lab.Match{Session: "run", Seed: uint64(seed), Duration: 10 * time.Second, Settings: game.Defaults(), Players: lab.Bots(3, impair.Link{}, specs)}
	for i, preset := range []string{"fibre", "transatlantic", "wifi-bad"} {
		if match.Players[i].Link, err = scenario.ParseLink(map[string]string{"preset": preset}); err != nil {
			t.Fatal(err)
		}
	}
	record, err := lab.Simulate(t.Context(), match)
	if err != nil {
		t.Fatal(err)
	}
	options.SkipEpisodes, options.SkipBreakdowns = true, true
	result, err := record.Analyze(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func TestCompareFlagsAGrownBufferButNotAnotherSeed(t *testing.T) {
	t.Parallel()
	pairs, grown, methods := 20, 5, "buffered,reconcile"
	if *verdictSeeds > 0 {
		pairs, grown, methods = *verdictSeeds, *verdictSeeds, client.DefaultMethods
	}
	options := analyze.Options{Blocks: true, SkipModels: true}
	compare := func(before *analyze.Result, seed int, methods string) *gate.Report {
		report, err := gate.Compare(before, playLikeTheDemo(t, seed, methods, options), gate.CompareOptions{})
		if err != nil {
			t.Fatal(err)
		}
		return report
	}
	var passed, flagged int
	for pair := range pairs {
		before := playLikeTheDemo(t, 2*pair+1, methods, options)
		if compare(before, 2*pair+2, methods).Outcome == gate.Pass {
			passed++
		}
		if pair >= grown {
			continue
		}
		report := compare(before, 2*pair+2, strings.Replace(methods, "buffered", "buffered:buffer=150ms", 1))
		if report.Outcome == gate.Fail && slices.ContainsFunc(report.Changes, func(c gate.Change) bool {
			return c.Method == "buffered" && c.Measure == "lag" && c.Finding == gate.Regression && math.Abs(*c.Change-50) < 15
		}) {
			flagged++
		}
	}
	t.Logf("passed %d of %d pairs that differ by seed; flagged %d of %d grown buffers", passed, pairs, flagged, grown)
	if passed < pairs*18/20 || flagged < grown {
		t.Error("want 18 in 20 passed, and every grown buffer flagged with about 50 ms more lag")
	}
}

func TestTheDemosTenSecondsGiveVerdicts(t *testing.T) {
	t.Parallel()
	seeds := max(*verdictSeeds, 4)
	for method, verdicts := range verdictsOverSeeds(t, seeds) {
		var mean float64
		for _, v := range verdicts {
			mean += *v.Difference / float64(seeds)
		}
		var decided, covered int
		for _, v := range verdicts {
			if (v.Finding == "closer" || v.Finding == "further") && *v.Difference*mean > 0 {
				decided++
			}
			if v.CI[0] <= mean && mean <= v.CI[1] {
				covered++
			}
		}
		t.Logf("%s against lerp: %+.2f m, decided on %d of %d seeds; %d intervals hold the mean of all", method, mean, decided, seeds, covered)
		if math.Abs(mean) > 0.1 && decided < seeds*9/10 || covered < seeds*2/3 {
			t.Errorf("%s: too few decided or covered", method)
		}
	}
}

func verdictsOverSeeds(t *testing.T, seeds int) map[string][]analyze.Verdict {
	t.Helper()
	byMethod := map[string][]analyze.Verdict{}
	for seed := range seeds {
		for _, v := range playLikeTheDemo(t, seed+1, client.DefaultMethods, analyze.Options{}).Verdicts {
			if v.Baseline == "lerp" {
				byMethod[v.Method] = append(byMethod[v.Method], v)
			}
		}
	}
	if len(byMethod["reckon"]) != seeds {
		t.Fatalf("reckon was not always compared with lerp: %v", byMethod)
	}
	return byMethod
}
