package netcode

import (
	"math"
	"testing"
	"time"
)

// sliding moves a body along x by its input, each tick of 10 ms.
var sliding = Physics{Tick: 10 * ms, Step: func(b Body, in Input) Body {
	b.Position.X += float64(in)
	return b
}}

func body(x float64) Body { return Body{Position: Vec{X: x}} }

// fiveAhead returns a method that was at 0 at tick 100, and has moved by 1 in each of five ticks since.
func fiveAhead(t *testing.T, text string) Own {
	own := spec(t, text).NewOwn(sliding)
	if _, ok := own.Show(Moment{}, 0); ok {
		t.Errorf("%s shows something before any confirmation", text)
	}
	own.Confirm(Moment{}, 100, body(0))
	for tick := range int64(5) {
		own.Apply(101+tick, 1)
	}
	return own
}

func wantOwn(t *testing.T, own Own, now time.Duration, behind, x float64, claims time.Duration) {
	t.Helper()
	if view, _ := own.Show(Moment{Local: now}, behind); math.Abs(view.Position.X-x) > 1e-9 || view.Time != claims {
		t.Errorf("got x = %g for %v, want %g for %v", view.Position.X, view.Time, x, claims)
	}
}

func wantCorrection(t *testing.T, own Own, tick int64, b Body, want float64) {
	t.Helper()
	if got := own.Confirm(Moment{}, tick, b); math.Abs(got-want) > 1e-9 {
		t.Errorf("tick %d corrected by %g, want %g", tick, got, want)
	}
}

func TestWaitMovesOnlyWhenTold(t *testing.T) {
	own := fiveAhead(t, "wait")
	wantOwn(t, own, 0, 0, 0, 1000*ms)
	wantCorrection(t, own, 102, body(2), 0)
	wantCorrection(t, own, 101, body(1), 0)
	wantOwn(t, own, 0, 0, 2, 1020*ms)
}

func TestPredictSnapsBack(t *testing.T) {
	own := fiveAhead(t, "predict")
	wantOwn(t, own, 0, 0.5, 4.5, 1045*ms)
	wantCorrection(t, own, 102, body(2), 3) // though the server agrees with every step
	wantOwn(t, own, 0, 0, 2, 1020*ms)
}

func TestReconcileLetsAGoodPredictionStand(t *testing.T) {
	own := fiveAhead(t, "reconcile")
	wantCorrection(t, own, 102, body(2.009), 0)
	wantCorrection(t, own, 101, body(50), 0) // stale
	wantOwn(t, own, 0, 0.25, 4.75, 1047500*time.Microsecond)
}

func TestReconcileReplaysAndBlends(t *testing.T) {
	own := fiveAhead(t, "reconcile")
	wantCorrection(t, own, 102, body(1.5), 0.5)
	wantOwn(t, own, 0, 0, 5, 1050*ms)
	wantOwn(t, own, 40*ms, 0, 4.8, 1050*ms)
	wantOwn(t, own, 100*ms, 0, 4.5, 1050*ms)
	wantCorrection(t, own, 103, body(2.5), 0) // the replay put the later guesses right

	own = fiveAhead(t, "reconcile:period=0:tolerance=1")
	wantCorrection(t, own, 102, body(1.5), 0)
	wantCorrection(t, own, 103, body(1), 2)
	wantOwn(t, own, 0, 0, 3, 1050*ms)
}

func TestReconcileTakesATeleportWhole(t *testing.T) {
	own := fiveAhead(t, "reconcile")
	wantCorrection(t, own, 102, Body{Position: Vec{X: 100}, Epoch: 1}, 0)
	wantOwn(t, own, 0, 0, 103, 1050*ms)
}

func TestReconcileCarriesOnWhenTheServerOvertakesIt(t *testing.T) {
	own := fiveAhead(t, "reconcile")
	wantCorrection(t, own, 120, body(20), 0)
	own.Apply(121, 1)
	wantOwn(t, own, 0, 0, 21, 1210*ms)
}
