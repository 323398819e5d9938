package track

import (
	"math"
	"slices"
)

// Settings say what a Meter measures besides the disparity, lag and smoothness.
type Settings struct {
	SpeedScale, AccelScale Scale // zero for no profiles
	Spikes, Marks          bool
}

// A Mark says at which of a track's disparities a cell begins.
type Mark struct {
	Cell  int64
	Start int
}

// A Reading is what one track gave, besides what went into the tally.
type Reading struct {
	Disparities []float64 // of the joined samples, in order
	Marks       []Mark
	Sum, Max    float64
	Logged      int

	Steps    int     // from one frame to the next
	StepTime float64 // their length in all

	Lag    float64 // over the whole track; 0 if no shift fits
	Beyond bool    // it is over MaxLag
	Spikes []Spike

	// Left is about the distance that Lag leaves. If that is large, Sightings holds a few frames.
	Left      float64
	Sightings []Sighting

	Replaced int
	Spread   bool
	Coarse   bool
	Rewound  bool
}

// A Meter measures tracks one after another, and keeps its working memory between them.
type Meter struct {
	Shown

	// These describe the joined samples of the last track.
	Times, Speeds, Accels []float64

	active []int32 // frames at which the truth or the shown position moves
	left   []float64
	costs  []float64
	counts []int32
}

// Measure adds a track to a tally.
func (m *Meter) Measure(source *Source, settings Settings, tally *Tally) Reading {
	m.Load(source)
	r := Reading{
		Logged: len(m.Frames) + m.Unplaced, Steps: m.steps, StepTime: m.stepTime,
		Replaced: m.Replaced, Rewound: m.Rewound, Spread: m.Spread, Coarse: m.Coarse,
	}
	m.Times, m.Speeds, m.Accels, m.active = m.Times[:0], m.Speeds[:0], m.Accels[:0], m.active[:0]
	if source.Truth == nil {
		return r
	}
	if m.join(source.Truth, &r); len(r.Disparities) == 0 {
		return r
	}
	tally.reserve(m.Times)
	m.addCells(source.Truth, &r, tally, settings.Marks)
	if settings.SpeedScale.Count > 0 {
		tally.BySpeed.fill(settings.SpeedScale, r.Disparities, m.Speeds)
		tally.ByAccel.fill(settings.AccelScale, r.Disparities, m.Accels)
		m.addInputs(source.Truth.Inputs, r.Disparities, tally)
	}
	if source.Track.HasViewTick && source.Base.Axis.HasTicks() {
		m.addViewErrors(source, tally)
	}
	whole := m.searchLag(source.Truth)
	r.Lag, r.Beyond = whole.lag, whole.beyond
	if r.Left = r.Sum / float64(len(r.Disparities)); whole.known {
		r.Left = whole.cost
	}
	if r.Left > source.Truth.Pace/5 {
		r.Sightings = m.sightings()
	}
	m.addWindows(source.Truth, whole, tally)
	m.addAxes(source.Truth, whole.lag, &tally.Axes)
	if settings.Spikes {
		r.Spikes = m.spikes(source, &r)
	}
	return r
}

func (m *Meter) join(truth *Truth, r *Reading) {
	frames, cursor := m.Frames, truth.Cursor()
	disparities := make([]float64, len(frames))
	times := slices.Grow(m.Times, len(frames))[:len(frames)]
	speeds := slices.Grow(m.Speeds, len(frames))[:len(frames)]
	accels := slices.Grow(m.Accels, len(frames))[:len(frames)]
	m.active = slices.Grow(m.active, len(frames))
	n := 0
	for i := range frames {
		f := &frames[i]
		position, ok := cursor.Seek(f.T)
		if !ok {
			continue
		}
		disparities[n], times[n] = f.Minus(position).Length(), f.T
		speeds[n], accels[n] = cursor.Motion()
		if speeds[n] > truth.Still || f.Continues && f.Vector != frames[i-1].Vector {
			m.active = append(m.active, int32(i))
		}
		n++
	}
	if r.Disparities = disparities[:n]; n < len(frames)/2 {
		r.Disparities = slices.Clone(r.Disparities)
	}
	m.Times, m.Speeds, m.Accels = times[:n], speeds[:n], accels[:n]
}

func (m *Meter) addCells(truth *Truth, r *Reading, tally *Tally, marks bool) {
	for i := 0; i < len(m.Times); {
		cell, start := tally.cell(CellOf(m.Times[i])), i
		end := float64(cell.Index+1) * CellSeconds
		var sum, speed float64
		moving := 0
		for ; i < len(m.Times) && (m.Times[i] < end || i == start); i++ {
			d := r.Disparities[i]
			sum += d
			speed += m.Speeds[i]
			if d > r.Max {
				r.Max = d
			}
			if m.Speeds[i] > truth.Still {
				moving++
			}
		}
		cell.Samples += float64(i - start)
		cell.Disparity += sum
		cell.Speed += speed
		cell.Moving += float64(moving)
		cell.First, cell.Last = min(cell.First, m.Times[start]), max(cell.Last, m.Times[i-1])
		if r.Sum += sum; marks {
			r.Marks = append(r.Marks, Mark{cell.Index, start})
		}
	}
}

func (m *Meter) addInputs(inputs []Input, disparities []float64, tally *Tally) {
	var bin *Bin
	for i := 0; i < len(disparities) && (bin != nil || len(inputs) > 0); i++ {
		for ; len(inputs) > 0 && inputs[0].T <= m.Times[i]+sameInstant; inputs = inputs[1:] {
			bin = tally.input(inputs[0].Action)
		}
		if bin != nil {
			bin.add(disparities[i], 0)
		}
	}
}

func (m *Meter) addViewErrors(source *Source, tally *Tally) {
	axis, cursor := source.Base.Axis, source.Truth.Cursor()
	lines, ticks := axis.Ticks.Inverse(), source.Truth.ticks
	if len(ticks.X) == 0 {
		ticks = axis.Ticks
	}
	var cell *Cell
	end := math.Inf(-1)
	for i := range m.Frames {
		f := &m.Frames[i]
		if math.IsNaN(f.viewTick) {
			continue
		}
		near := 0.0
		if axis.Ambiguous() {
			near = lines.At(f.T)
		}
		position, ok := cursor.Seek(ticks.At(axis.LineNear(f.viewTick, near)))
		if !ok {
			continue
		}
		if f.T >= end {
			cell = tally.cell(CellOf(f.T))
			end = float64(cell.Index+1) * CellSeconds
		}
		cell.Viewed++
		cell.ViewError += f.Minus(position).Length()
	}
}
