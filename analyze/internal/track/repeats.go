package track

// spreadRepeats takes the samples of each tick for evenly spaced frames, as they
// are in a log without times that repeats many ticks.
func (s *Shown) spreadRepeats(tick float64) {
	for rest := s.Frames; len(rest) > 0; {
		n := 1
		for n < len(rest) && rest[n].T == rest[0].T {
			n++
		}
		for i := range n {
			rest[i].Own += tick * float64(i) / float64(n)
		}
		rest = rest[n:]
	}
}

// clockIsCoarse reports whether many samples share an instant although the entity
// moves on through them as it does between instants. Two methods logged as one
// would zigzag, and a frame logged twice would stand still between instants.
func (s *Shown) clockIsCoarse() bool {
	var within, between, straight, repeats float64
	first := &s.Frames[0]
	for i := 1; i < len(s.Frames); i++ {
		f := &s.Frames[i]
		if step := f.Minus(s.Frames[i-1].Vector).Length(); f.T == first.T {
			within, repeats = within+step, repeats+1
		} else {
			between, straight, first = between+step, straight+f.Minus(first.Vector).Length(), f
		}
	}
	steps := float64(len(s.Frames) - 1)
	ratio := (within / repeats) / (between / (steps - repeats))
	return repeats > steps/5 && ratio > 0.5 && ratio < 2 && within+between < 1.2*straight
}

// dropRepeats keeps the last sample of each instant, or the first if the clock
// is coarse: that frame came soonest after the clock moved on.
func (s *Shown) dropRepeats() {
	kept := s.Frames[:1]
	for _, f := range s.Frames[1:] {
		last := &kept[len(kept)-1]
		if f.T != last.T || f.Own != last.Own {
			kept = append(kept, f)
			continue
		}
		if s.Coarse {
			continue
		}
		if f.Vector != last.Vector {
			s.Replaced++
		}
		*last = f
	}
	s.Frames = kept
}
