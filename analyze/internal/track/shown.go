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

	batch store.Batch
}

// Load reads a track, puts it in order and keeps the last sample of each instant.
func (s *Shown) Load(source *Source) {
	s.Frames = slices.Grow(s.Frames[:0], source.Track.Len())
	s.Unplaced, s.Replaced, s.Rewound = 0, 0, false
	if !s.read(source) {
		slices.SortStableFunc(s.Frames, func(a, b Frame) int { return cmp.Or(cmp.Compare(a.T, b.T), cmp.Compare(a.Own, b.Own)) })
		s.dropRepeats()
	}
	breaks := source.Breaks
	for i := 1; i < len(s.Frames); i++ {
		f, before := &s.Frames[i], &s.Frames[i-1]
		for len(breaks) > 0 && breaks[0] < before.T-sameInstant {
			breaks = breaks[1:]
		}
		f.Continues = f.T-before.T <= MaxGap+sameInstant && f.Own > before.Own && f.Own-before.Own <= MaxGap+sameInstant &&
			(len(breaks) == 0 || breaks[0] > f.T+sameInstant)
	}
}

// read fills in the frames, and reports whether each comes after the one before.
func (s *Shown) read(source *Source) (ordered bool) {
	base, batch := source.Base, &s.batch
	byTick := base.Basis == align.ByTick
	var ticks align.Curve
	if byTick && source.Truth != nil {
		ticks = source.Truth.ticks
	}
	var instants [len(batch.Time)]float64
	frames, kept, ordered := s.Frames[:source.Track.Len()], 0, true
	previous, previousOwn := math.Inf(-1), math.Inf(-1)
	for n := range source.Track.Batches() {
		source.Track.Load(n, batch)
		base.Instants(batch, instants[:])
		for i, t := range instants[:batch.Len] {
			if len(ticks.X) > 0 && batch.Tick[i] != store.Absent {
				t = ticks.At(base.Line(store.Tick(batch.Tick[i])))
			}
			if !(t >= source.From && t <= source.To) {
				if math.IsNaN(t) {
					s.Unplaced++
				}
				continue
			}
			own := t
			if byTick && batch.Time[i] != store.Absent {
				own = float64(batch.Time[i]) / 1e6
			}
			if t <= previous && (t < previous || own <= previousOwn) {
				ordered, s.Rewound = false, s.Rewound || t < previous-2*MaxGap && !byTick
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

func (s *Shown) dropRepeats() {
	kept := s.Frames[:1]
	for _, f := range s.Frames[1:] {
		last := &kept[len(kept)-1]
		if f.T != last.T || f.Own != last.Own {
			kept = append(kept, f)
			continue
		}
		if f.Vector != last.Vector {
			s.Replaced++
		}
		*last = f
	}
	s.Frames = kept
}
