package lab_test

import (
	"flag"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/disparity/disparity/analyze"
	"github.com/disparity/disparity/cmd/internal/game"
	"github.com/disparity/disparity/cmd/internal/lab"
	"github.com/disparity/disparity/cmd/internal/netcode"
	"github.com/disparity/disparity/proxy/impair"
)

var plantedSeeds = flag.Uint64("planted-seeds", 4, "matches for each planted cause")

// steadyMatch is three strafing bots on links of one delay each way.
func steadyMatch(t *testing.T, seed uint64, delay time.Duration, methods string) lab.Match {
	t.Helper()
	specs, err := netcode.ParseList(methods)
	if err != nil {
		t.Fatal(err)
	}
	way := impair.Settings{Delay: delay}
	return lab.Match{
		Session: "steady", Seed: seed, Duration: 8 * time.Second, Settings: game.Defaults(),
		Players: lab.Bots(3, impair.Link{Up: way, Down: way}, specs), PacketLog: true,
	}
}

func analyseMatch(t *testing.T, match lab.Match, faults ...lab.Fault) *analyze.Result {
	t.Helper()
	record, err := lab.Simulate(t.Context(), match, faults...)
	if err != nil {
		t.Fatal(err)
	}
	result, err := record.Analyze(t.Context(), analyze.Options{SkipModels: true})
	if err != nil {
		t.Fatal(err)
	}
	if len(result.Warnings) > 0 {
		t.Errorf("sound logs gave warnings: %q", result.Warnings)
	}
	return result
}

func TestPlantedCausesAreFoundAgain(t *testing.T) {
	const delay, at = 30 * time.Millisecond, 4 * time.Second
	sound, cut, slow := impair.Settings{Delay: delay}, impair.Settings{Offline: true}, impair.Settings{Delay: 400 * time.Millisecond}
	for name, c := range map[string]struct {
		fault lab.Fault
		want  analyze.Cause
	}{
		"server stops":   {lab.Fault{Node: "server", At: at, For: 500 * time.Millisecond}, analyze.CauseServerHitch},
		"client stops":   {lab.Fault{Node: "bob", At: at, For: 500 * time.Millisecond}, analyze.CauseClientHitch},
		"downlink cut":   {lab.Fault{Node: "bob", At: at, For: 500 * time.Millisecond, Link: &impair.Link{Up: sound, Down: cut}}, analyze.CauseDownlink},
		"downlink slows": {lab.Fault{Node: "bob", At: at, For: 500 * time.Millisecond, Link: &impair.Link{Up: sound, Down: slow}}, analyze.CauseDownlink},
		// A lost input only shows once the player changes direction.
		"uplink cut": {lab.Fault{Node: "bob", At: at, For: 1500 * time.Millisecond, Link: &impair.Link{Up: cut, Down: sound}}, analyze.CauseUplink},
	} {
		t.Run(name, func(t *testing.T) {
			for seed := range *plantedSeeds {
				match := steadyMatch(t, seed, delay, "buffered,reckon,reconcile")
				match.PacketLog, match.Settings.Shooting = seed%2 == 0, false
				episodes := analyseMatch(t, match, c.fault).Episodes
				from, to := at.Seconds()-0.2, (at+c.fault.For).Seconds()+0.6
				found := slices.IndexFunc(episodes, func(e analyze.Episode) bool {
					return e.Cause == c.want && e.StartS < to && e.PeakS > from && (e.Client == c.fault.Node || c.fault.Node == "server")
				})
				// Corrections keep a player without an uplink close to the truth, so that need not be the worst moment.
				if found < 0 || found > 0 && c.want != analyze.CauseUplink {
					t.Errorf("seed %d: found at place %d among %+v", seed, found, episodes)
				}
				for _, e := range episodes {
					if e.Cause != analyze.CauseMethod && (e.Cause != c.want || e.PeakS < from) {
						t.Errorf("seed %d: nothing was planted for %+v", seed, e)
					}
				}
			}
		})
	}
}

func TestLinkCutBothWaysIsBlamedByWhatTheMethodNeeds(t *testing.T) {
	cut := impair.Settings{Offline: true}
	fault := lab.Fault{Node: "bob", At: 4 * time.Second, For: 700 * time.Millisecond, Link: &impair.Link{Up: cut, Down: cut}}
	for method, want := range map[string]analyze.Cause{"wait": analyze.CauseDownlink, "reconcile": analyze.CauseUplink} {
		match := steadyMatch(t, 2, 30*time.Millisecond, "buffered,"+method)
		match.Settings.Shooting = false
		episodes := analyseMatch(t, match, fault).Episodes
		own := slices.IndexFunc(episodes, func(e analyze.Episode) bool { return e.Client == "bob" && e.Cause == analyze.CauseUplink })
		if len(episodes) == 0 || (own >= 0) != (want == analyze.CauseUplink) {
			t.Errorf("%s should be blamed on the %s: %+v", method, want, episodes)
		}
	}
}

func TestOvershootOnSoundLinksIsBlamedOnTheMethod(t *testing.T) {
	episodes := analyseMatch(t, steadyMatch(t, 1, 100*time.Millisecond, "buffered,reckon,reconcile")).Episodes
	if len(episodes) == 0 || episodes[0].Method != "reckon" || slices.ContainsFunc(episodes, func(e analyze.Episode) bool { return e.Cause != analyze.CauseMethod }) {
		t.Errorf("got %+v", episodes)
	}
}

func TestMeasuresTellTheMethodsApart(t *testing.T) {
	rows := map[string]analyze.Row{}
	for _, row := range analyseMatch(t, steadyMatch(t, 2, 150*time.Millisecond, "newest,buffered,reckon,reconcile")).Methods {
		rows[row.Method] = row
	}
	// The buffer adds 100 ms to the link's 150, and is smooth. The newest snapshot
	// is on average half an interval old, and stands still for much of the time.
	if r := rows["buffered"]; math.Abs(*r.LagMillis-250) > 2 || *r.SnapsPerMin != 0 || *r.FreezeShare > 0.005 || *r.Residual > 0.01 || *r.ViewError > 0.01 {
		t.Errorf("buffered: lag %g, snaps %g, freezes %g, residual %g", *r.LagMillis, *r.SnapsPerMin, *r.FreezeShare, *r.Residual)
	}
	if r := rows["newest"]; math.Abs(*r.LagMillis-150-1500.0/64) > 3 || *r.FreezeShare < 0.2 {
		t.Errorf("newest: lag %g, freezes %g", *r.LagMillis, *r.FreezeShare)
	}
	if r := rows["reckon"]; math.Abs(*r.LagMillis) > 50 || *r.SnapsPerMin < 20 || *r.ReversalsPerMin < 5 {
		t.Errorf("reckon: lag %g, snaps %g, reversals %g", *r.LagMillis, *r.SnapsPerMin, *r.ReversalsPerMin)
	}
	if r := rows["reconcile"]; r.View != analyze.Own || *r.LagMillis > -150 {
		t.Errorf("reconcile: %s view, lag %g", r.View, *r.LagMillis)
	}
}
