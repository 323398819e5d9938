package track

import (
	"cmp"
	"math"
	"slices"

	"github.com/disparity/disparity/analyze/internal/align"
	"github.com/disparity/disparity/analyze/internal/store"
)

// A Frame is one position that a client showed.
type Frame struct {
	T float64
	// Own is the frame's time by a clock that runs smoothly. It differs from T
	// only in a join by ticks, where several frames may share one T.
	Own float64
	Vector
	viewTick  float64 // as logged; NaN if absent
	Continues bool    // from the frame before
}

// A Source is a client's track, with what it takes to read it.
type Source struct {
	Track    *store.Track
	Base     align.Timebase
	Truth    *Truth    // nil if the server has no such entity
	Breaks   []float64 // the client's own spawns, despawns and teleports, in order
	From, To float64   // the span to keep
}

// Shown is a client's track on the session's axis. It keeps its memory from one Load to the next.
type Shown struct {
	Frames []Frame

	Unplaced int  // samples that have no place on the axis
	Replaced int  // samples that a later one for the same instant changed
	Rewound  bool // its time ran backwards by over a second
	Spread   bool // samples that share a tick were taken for frames
	Coarse   bool // its clock moves less often than its frames

	steps                int // from one frame to the next that it continues to
	stepTime, longestGap float64
	untimedRepeats       int // samples with the tick of the one before, and no time
	batch                store.Batch
}

// Load reads a track, puts it in order and keeps one sample of each instant.
func (s *Shown) Load(source *Source) {
	s.Frames = slices.Grow(s.Frames[:0], source.Track.Len())
	s.Unplaced, s.Replaced, s.Rewound, s.Spread, s.Coarse, s.untimedRepeats = 0, 0, false, false, false, 0
	if !s.read(source) {
		slices.SortStableFunc(s.Frames, func(a, b Frame) int { return cmp.Or(cmp.Compare(a.T, b.T), cmp.Compare(a.Own, b.Own)) })
		if s.Spread = s.untimedRepeats > len(s.Frames)/5; s.Spread {
			s.spreadRepeats(1 / source.Base.Axis.Rate)
		} else {
			s.Coarse = source.Base.Basis != align.ByTick && s.clockIsCoarse()
			s.dropRepeats()
		}
	}
	s.link(source.Breaks)
}

// link decides which frames continue from the one before.
func (s *Shown) link(breaks []float64) {
	steps, stepTime, longestGap := 0, 0.0, 0.0
	for i := 1; i < len(s.Frames); i++ {
		f, before := &s.Frames[i], &s.Frames[i-1]
		for len(breaks) > 0 && breaks[0] < before.T-sameInstant {
			breaks = breaks[1:]
		}
		gap, step := f.T-before.T, f.Own-before.Own
		if gap > longestGap {
			longestGap = gap
		}
		if gap <= MaxGap+sameInstant && step > 0 && step <= MaxGap+sameInstant && (len(breaks) == 0 || breaks[0] > f.T+sameInstant) {
			f.Continues, steps, stepTime = true, steps+1, stepTime+step
		}
	}
	s.steps, s.stepTime, s.longestGap = steps, stepTime, longestGap
}

// read fills in the frames, and reports whether each comes after the one before.
func (s *Shown) read(source *Source) (ordered bool) {
	base, batch := source.Base, &s.batch
	byTick := base.Basis == align.ByTick
	var ticks align.Curve
	if byTick && source.Truth != nil {
		ticks = source.Truth.ticks
	}
	var instants [len(batch.X)]float64
	frames, kept, ordered := s.Frames[:source.Track.Len()], 0, true
	previous, previousOwn := math.Inf(-1), math.Inf(-1)
	for n := range source.Track.Batches() {
		source.Track.Load(n, batch)
		base.Instants(batch, instants[:])
		for i, t := range instants[:batch.Len] {
			own := t
			if byTick {
				t, own = tickInstant(&base, &ticks, base.Node.Stamp(batch, i), t)
			}
			if !(t >= source.From && t <= source.To) {
				if math.IsNaN(t) {
					s.Unplaced++
				}
				continue
			}
			if t <= previous && (t < previous || own <= previousOwn) {
				ordered, s.Rewound = false, s.Rewound || t < previous-2*MaxGap && !byTick
				if byTick && t == previous && own == t {
					s.untimedRepeats++
				}
			}
			previous, previousOwn = t, own
			f := &frames[kept]
			f.T, f.Own, f.X, f.Y, f.Z, f.viewTick, f.Continues = t, own, batch.X[i], batch.Y[i], batch.Z[i], batch.Extra[0][i], false
			kept++
		}
	}
	s.Frames = frames[:kept]
	return ordered
}

// tickInstant returns a frame's T and Own in a join by ticks, given its tick's instant on the axis.
// ticks is the entity's own curve, if the server stamps it at other times than the tick's first.
func tickInstant(base *align.Timebase, ticks *align.Curve, stamp store.Stamp, at float64) (t, own float64) {
	if len(ticks.X) > 0 && stamp.Tick != store.Absent {
		at = ticks.At(base.Line(stamp.Tick))
	}
	if stamp.Time == store.Absent {
		return at, at
	}
	return at, float64(stamp.Time) / 1e6
}
