package track

import (
	"cmp"
	"math"
	"slices"
)

const (
	// CellSeconds is the span of time that one Cell covers.
	CellSeconds = 0.5
	// Bins is how many ranges speed and acceleration are cut into, at most.
	Bins = 24
)

// Sums are what the measures are made from. Times are added over entities.
type Sums struct {
	Samples, Disparity    float64
	Speed, Moving         float64 // Moving counts samples
	Aligned, Residual     float64 // Aligned counts the samples in Residual
	Viewed, ViewError     float64 // and Viewed those in ViewError
	Watched               float64 // seconds in which a snap or reversal would have been seen
	Snaps, Reversals      float64
	MovingTime, FrozeTime float64
}

// Add adds other, with weight on what is counted by the sample.
func (s *Sums) Add(other *Sums, weight float64) {
	s.Samples += weight * other.Samples
	s.Disparity += weight * other.Disparity
	s.Speed += weight * other.Speed
	s.Moving += weight * other.Moving
	s.Aligned += weight * other.Aligned
	s.Residual += weight * other.Residual
	s.Viewed += weight * other.Viewed
	s.ViewError += weight * other.ViewError
	s.Watched += other.Watched
	s.Snaps += other.Snaps
	s.Reversals += other.Reversals
	s.MovingTime += other.MovingTime
	s.FrozeTime += other.FrozeTime
}

// A Cell holds the sums of half a second.
type Cell struct {
	Index int64 // its start, in units of CellSeconds
	Sums
	First, Last float64 // instants of its joined samples
}

// CellOf returns the index of the cell that holds an instant.
func CellOf(t float64) int64 { return int64(math.Floor(t / CellSeconds)) }

// A Bin holds the sums of disparity, and of a predictor x, over some samples.
type Bin struct{ N, Sum, Squares, X float64 }

func (b *Bin) add(d, x float64) {
	b.N++
	b.Sum += d
	b.Squares += d * d
	b.X += x
}

// Add adds other with a weight.
func (b *Bin) Add(other Bin, weight float64) {
	b.N += weight * other.N
	b.Sum += weight * other.Sum
	b.Squares += weight * other.Squares
	b.X += weight * other.X
}

// A Profile is disparity against one predictor.
type Profile struct {
	Bins             [Bins]Bin
	Squares, Product float64 // of the predictor, and of it with disparity
}

// Add adds other with a weight.
func (p *Profile) Add(other *Profile, weight float64) {
	for i := range p.Bins {
		p.Bins[i].Add(other.Bins[i], weight)
	}
	p.Squares += weight * other.Squares
	p.Product += weight * other.Product
}

// A Scale cuts a predictor into Count bins of one Width.
type Scale struct {
	Width float64
	Count int
}

func (p *Profile) fill(scale Scale, disparities, xs []float64) {
	perWidth, last := 1/scale.Width, float64(scale.Count-1)
	var squares, product float64
	for i, d := range disparities {
		x := xs[i]
		bin := x * perWidth
		if !(bin < last) {
			bin = last
		}
		p.Bins[int(bin)].add(d, x)
		squares += x * x
		product += x * d
	}
	p.Squares += squares
	p.Product += product
}

// A Window is the lag over one second of one track. It is NaN if it is beyond MaxLag.
type Window struct {
	Cell int64
	Lag  float64
}

// A Tally gathers the tracks of one client, view and method.
type Tally struct {
	Cells   []Cell // in order, after Sort
	Windows []Window

	BySpeed, ByAccel Profile
	ByInput          []Bin // by action
	Axes             Axes

	places map[int64]int // of the cells that are not where their index says
}

// reserve makes room for the cells of a first track, which later ones mostly share.
func (t *Tally) reserve(times []float64) {
	if t.places == nil {
		n := min(int((times[len(times)-1]-times[0])/CellSeconds)+2, len(times))
		t.Cells, t.places = make([]Cell, 0, n), map[int64]int{}
	}
}

func (t *Tally) cell(index int64) *Cell {
	// Cells are mostly made in order and without gaps.
	if len(t.Cells) > 0 {
		if place := uint64(index - t.Cells[0].Index); place < uint64(len(t.Cells)) && t.Cells[place].Index == index {
			return &t.Cells[place]
		}
	}
	place, ok := t.places[index]
	if !ok {
		if t.places == nil {
			t.places = map[int64]int{}
		}
		place = len(t.Cells)
		if place > 0 && index-t.Cells[0].Index != int64(place) {
			t.places[index] = place
		}
		t.Cells = append(t.Cells, Cell{Index: index, First: math.Inf(1), Last: math.Inf(-1)})
	}
	return &t.Cells[place]
}

// Merge adds other.
func (t *Tally) Merge(other *Tally) {
	for i := range other.Cells {
		from := &other.Cells[i]
		to := t.cell(from.Index)
		to.Add(&from.Sums, 1)
		to.First, to.Last = min(to.First, from.First), max(to.Last, from.Last)
	}
	t.Windows = append(t.Windows, other.Windows...)
	t.Axes.Add(&other.Axes)
	t.BySpeed.Add(&other.BySpeed, 1)
	t.ByAccel.Add(&other.ByAccel, 1)
	for action, bin := range other.ByInput {
		t.input(action).Add(bin, 1)
	}
}

func (t *Tally) input(action int) *Bin {
	for len(t.ByInput) <= action {
		t.ByInput = append(t.ByInput, Bin{})
	}
	return &t.ByInput[action]
}

// Sort puts the cells in order. Nothing may be added afterwards.
func (t *Tally) Sort() {
	slices.SortFunc(t.Cells, func(a, b Cell) int { return cmp.Compare(a.Index, b.Index) })
	t.places = nil
}
