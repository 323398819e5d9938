package track

import "math"

// Smoothness is judged over a glance, whatever the frame rate: a log at 240
// frames a second must not look rougher than the same motion at 30.
const (
	glance      = 1.0 / 30
	leastGlance = 0.8 * glance

	// snapSeconds of the entity's movement, too much in one glance, is a snap.
	snapSeconds = 0.05
	// leastSnap is the threshold, in units, where nothing moves to give a scale.
	leastSnap = 0.01
	// sameEvent is how soon after one snap or reversal another is part of it.
	sameEvent = 2.5 * glance
	// frozenShare of the truth's speed, or less, is a standstill.
	frozenShare = 0.05
	// lagDoubt is how wrong the lag may be when the truth turns.
	lagDoubt = 0.05
	// teleportDelay is how much later than its lag a client may show a teleport.
	teleportDelay = 1.0
)

// An edge counts the beginnings of something.
type edge struct {
	during bool
	since  float64
}

func (e *edge) see(happening bool, t float64) (began float64) {
	if happening && !e.during && t-e.since > sameEvent {
		e.since, began = t, 1
	}
	e.during = happening
	return began
}

// A watcher follows one track, beside the truth shifted by its lag.
type watcher struct {
	truth          *Truth
	frames         []Frame
	cursor, aside  Cursor
	back           int // the frame a glance ago
	snap, reversal edge
	held, counted  float64 // seconds of the present standstill, and how many of them have counted
}

func newWatcher(truth *Truth, frames []Frame) *watcher {
	never := edge{since: math.Inf(-1)}
	return &watcher{truth: truth, frames: frames, cursor: truth.Cursor(), aside: truth.Cursor(), snap: never, reversal: never}
}

// watch adds the residual and smoothness of some frames to the tally.
func (w *watcher) watch(start, end int, lag float64, tally *Tally) {
	var cell *Cell
	limit := math.Inf(-1)
	earlier, later := max(lag, 0), min(lag, 0)
	jumps := w.truth.JumpsBetween(w.frames[start].T-earlier, w.frames[end-1].T-later)
	for i := start; i < end; i++ {
		f := &w.frames[i]
		if !f.Continues {
			w.back = i
		}
		position, ok := w.cursor.Seek(f.T - lag)
		// No shift means anything across a teleport, which a client may show ahead of its lag.
		if !ok || jumps && w.truth.JumpsBetween(f.T-earlier+sameInstant, f.T-later) {
			w.held, w.counted = 0, 0
			continue
		}
		if f.T >= limit {
			cell = tally.cell(CellOf(f.T))
			limit = float64(cell.Index+1) * CellSeconds
		}
		cell.Aligned++
		cell.Residual += f.Minus(position).Length()
		if !f.Continues {
			w.held, w.counted = 0, 0
			continue
		}
		v := w.cursor.velocity()
		square, step := v.Dot(v), f.Own-w.frames[i-1].Own
		cell.Watched += step
		if moved := f.Minus(w.frames[i-1].Vector); square <= w.truth.Still*w.truth.Still {
			w.held, w.counted = 0, 0
		} else if cell.MovingTime += step; moved.Dot(moved) <= frozenShare*frozenShare*square*step*step {
			cell.FrozeTime += w.hold(step)
		} else {
			w.held, w.counted = 0, 0
		}

		for w.back+1 < i && f.Own-w.frames[w.back+1].Own >= leastGlance {
			w.back++
		}
		span, moved := f.Own-w.frames[w.back].Own, f.Minus(w.frames[w.back].Vector)
		stray, least := moved.Minus(v.Times(span)), snapSeconds*w.truth.Pace
		if stray.Dot(stray) <= least*least && moved.Dot(v) >= 0 {
			w.snap.during, w.reversal.during = false, false
			continue
		}
		snapped, reversed := w.judge(f.T, lag, span, moved, position, v)
		cell.Snaps += w.snap.see(snapped, f.Own)
		cell.Reversals += w.reversal.see(reversed, f.Own)
	}
}

// hold lengthens a standstill by a frame, and returns how much more of it now
// counts. Its first glance does not, as a slower log would miss it; that is
// made up for gradually, so that four glances or more count in full.
func (w *watcher) hold(step float64) float64 {
	w.held += step
	counts := w.held
	if step <= 1.1*glance {
		whole := w.held + step // It began and ends between frames.
		counts = max(whole-glance, 0) + min(max(whole-2*glance, 0)/2, glance-step)
	}
	if counts < 1e-3 {
		return 0 // Two frames at 60 a second are a glance, but for rounding.
	}
	more := max(counts-w.counted, 0)
	w.counted += more
	return more
}

// judge says whether a move over a span of time, which ended when the aligned
// truth was at position with velocity v, is a snap, and whether a reversal.
func (w *watcher) judge(t, lag, span float64, moved, position, v Vector) (snapped, reversed bool) {
	before, ok := w.aside.Seek(t - lag - span)
	if !ok {
		return false, false
	}
	truly, speed := position.Minus(before), v.Length()
	threshold := max(w.truth.Pace, speed) * max(snapSeconds, 1.1*span)
	if w.truth.Pace == 0 {
		threshold = leastSnap
	}
	snapped = moved.beyond(truly) > threshold && moved.beyond(v.Times(span)) > threshold
	reversed = w.opposes(moved, truly, span)
	for _, shift := range [...]float64{-lagDoubt, lagDoubt} {
		if reversed {
			from, hasFrom := w.aside.Seek(t - lag + shift - span)
			to, hasTo := w.aside.Seek(t - lag + shift)
			reversed = hasFrom && hasTo && w.opposes(moved, to.Minus(from), span)
		}
	}
	if (snapped || reversed) && w.truth.jumpsAlong(moved, t-max(lag, 0)-teleportDelay, t-min(lag, 0)+2*lagDoubt) {
		return false, false
	}
	return snapped, reversed
}

// opposes reports whether a move goes back on the truth's, at a quarter of its speed or more.
func (w *watcher) opposes(moved, truly Vector, span float64) bool {
	square := truly.Dot(truly)
	return square > w.truth.Still*w.truth.Still*span*span && moved.Dot(truly) < -square/4
}
