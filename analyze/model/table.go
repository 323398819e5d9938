// Package model fits linear mixed models to disparity and says which
// differences between methods can be believed. Rows stream into a Table, which
// keeps a few sums for each half second; Analyze never sees a row.
package model

import "math"

const (
	// slotSeconds is the span of time that one cell of sums covers.
	slotSeconds = 0.5
	// Cells come in pages, so that a gap in time costs no memory.
	pageBits  = 3
	pageSlots = 1 << pageBits
	// Rows beyond these bounds would overflow a sum of squares or a slot number.
	maxMagnitude = 1e60
	maxSeconds   = 1e15
)

// Track says whose rows follow: one entity, on one client, by one method.
type Track struct {
	// Run names a stretch of time that all its clients share, such as a session.
	Run string
	// Client is the level of the random effect. Equal names in two runs are one client.
	Client string
	// Entity only tells whether two methods were measured on the same movement.
	Entity string
	Method string
	// Weight is what each row counts for in verdicts, means and slopes, usually
	// the client's mean frame time; 0 means 1. The fits are unweighted. One
	// weight holds for a run, client and method: the last one given.
	Weight float64
}

// Table accumulates rows. The zero value is ready. It is not safe for
// concurrent use: give each goroutine its own, and Merge them in a fixed order
// to get the same result to the last bit.
type Table struct {
	series map[seriesKey]*Series
	tracks map[string]map[trackKey]bool // by method
}

type seriesKey struct{ run, client, method string }

type trackKey struct{ run, client, entity string }

// Series takes the rows of one run, client and method.
type Series struct {
	current    *cell
	start, end float64 // the span of current, in seconds
	origin     point   // the first row; sums are about it, so that a large offset costs no precision
	shapes     shapeSums
	first      float64 // seconds
	last       float64

	pages   map[int64]*[pageSlots]cell
	merged  []shapeSums // of series merged into this one
	weight  float64
	refused int
}

// Series returns the place to add the rows of a track. It costs a few map
// look-ups, so keep the result while the track lasts.
func (t *Table) Series(track Track) *Series {
	t.noteTrack(track.Method, trackKey{track.Run, track.Client, track.Entity})
	key := seriesKey{track.Run, track.Client, track.Method}
	s := t.series[key]
	if s == nil {
		s = &Series{}
		t.series[key] = s
	}
	s.weight = 1
	if track.Weight > 0 && track.Weight < maxMagnitude {
		s.weight = track.Weight
	}
	return s
}

func (t *Table) noteTrack(method string, track trackKey) {
	if t.series == nil {
		t.series = map[seriesKey]*Series{}
		t.tracks = map[string]map[trackKey]bool{}
	}
	if t.tracks[method] == nil {
		t.tracks[method] = map[trackKey]bool{}
	}
	t.tracks[method][track] = true
}

// Add takes one row. Seconds count from any instant that the whole run shares;
// rows may come in any order, but are cheapest in order of time. Give 0 for a
// time or an acceleration that no row has. A row with a value that is not
// finite is left out and counted.
func (s *Series) Add(seconds, disparity, velocity, acceleration float64) {
	if !(math.Abs(disparity)+math.Abs(velocity)+math.Abs(acceleration) < maxMagnitude) {
		s.refused++
		return
	}
	if !(seconds >= s.start && seconds < s.end) && !s.seek(seconds, point{velocity, acceleration, disparity}) {
		s.refused++
		return
	}
	if seconds > s.last {
		s.last = seconds
	} else if seconds < s.first {
		s.first = seconds
	}
	v, a, y := velocity-s.origin.v, acceleration-s.origin.a, disparity-s.origin.y
	c := s.current
	c.n++
	c.sum.v += v
	c.sum.a += a
	c.sum.y += y
	c.vv += v * v
	c.va += v * a
	c.vy += v * y
	c.aa += a * a
	c.ay += a * y
	c.yy += y * y
	s.shapes.add(velocity, y)
}

// seek makes the cell at seconds current, and reports whether there is one.
func (s *Series) seek(seconds float64, row point) bool {
	if !(math.Abs(seconds) < maxSeconds) {
		return false
	}
	if s.pages == nil {
		s.begin(seconds, row)
	}
	slot := math.Floor(seconds / slotSeconds)
	s.start, s.end = slot*slotSeconds, (slot+1)*slotSeconds
	s.current = &s.page(int64(slot) >> pageBits)[int64(slot)&(pageSlots-1)]
	return true
}

func (s *Series) begin(seconds float64, origin point) {
	s.pages = map[int64]*[pageSlots]cell{}
	s.origin, s.first, s.last = origin, seconds, seconds
	s.shapes = newShapeSums(origin)
}

func (s *Series) page(number int64) *[pageSlots]cell {
	page := s.pages[number]
	if page == nil {
		page = new([pageSlots]cell)
		s.pages[number] = page
	}
	return page
}

// Merge adds the rows of other, which it leaves as it was.
func (t *Table) Merge(other *Table) {
	for method, tracks := range other.tracks {
		for track := range tracks {
			t.noteTrack(method, track)
		}
	}
	for key, s := range other.series {
		if t.series[key] == nil {
			t.series[key] = &Series{}
		}
		t.series[key].merge(s)
	}
}

func (s *Series) merge(other *Series) {
	s.weight = other.weight
	s.refused += other.refused
	if other.pages == nil {
		return
	}
	if s.pages == nil {
		s.begin(other.first, other.origin)
	}
	s.first, s.last = min(s.first, other.first), max(s.last, other.last)
	s.merged = append(append(s.merged, other.merged...), other.shapes)
	shift := other.origin.minus(s.origin)
	for number, from := range other.pages {
		to := s.page(number)
		for i := range from {
			to[i].addShifted(&from[i], shift)
		}
	}
}
