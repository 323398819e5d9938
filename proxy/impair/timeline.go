package impair

import (
	"fmt"
	"math"
	"time"
)

// A Timeline changes a link as time passes. The zero Timeline changes nothing.
type Timeline struct {
	Steps []Step        // in order of time
	Loop  time.Duration // it begins again after this long; 0 is never

	// PerClient counts from each client's first packet, not from the proxy's start.
	PerClient bool
}

// A Step replaces the link.
type Step struct {
	At   time.Duration
	Link Link

	// Ramp moves delay, jitter, rate and the probabilities to their new values in a
	// straight line that begins at At and takes this long. All else changes at At.
	Ramp time.Duration

	// Rebind changes the client's address once, at At. See [Link.RebindEvery].
	Rebind bool
}

// Validate reports the first step that is out of order or out of range.
func (t Timeline) Validate() error {
	var free time.Duration // when the step before is over
	for i, s := range t.Steps {
		switch {
		case s.At < free || s.Ramp < 0:
			return fmt.Errorf("step %d begins at %v, before the one above it is over at %v", i+1, s.At, free)
		case t.Loop != 0 && (s.At >= t.Loop || s.At+s.Ramp > t.Loop):
			return fmt.Errorf("step %d does not fit in the loop of %v", i+1, t.Loop)
		}
		if err := s.Link.Validate(); err != nil {
			return fmt.Errorf("step %d: %w", i+1, err)
		}
		free = s.At + s.Ramp
	}
	return nil
}

// At returns the link in force at now. Until the first step of each loop, that is first.
func (t Timeline) At(first Link, now time.Duration) Link {
	if t.Loop > 0 {
		now %= t.Loop
	}
	begun := t.begun(now)
	if begun == 0 {
		return first
	}
	step := &t.Steps[begun-1]
	link := step.Link
	if now < step.At+step.Ramp {
		if begun > 1 {
			first = t.Steps[begun-2].Link
		}
		done := float64(now-step.At) / float64(step.Ramp)
		link.Up.rampFrom(&first.Up, done)
		link.Down.rampFrom(&first.Down, done)
	}
	return link
}

// Rebinds counts the steps with Rebind that have begun by now, over all loops.
func (t Timeline) Rebinds(now time.Duration) int {
	count := func(steps []Step) (n int) {
		for i := range steps {
			if steps[i].Rebind {
				n++
			}
		}
		return n
	}
	if t.Loop <= 0 {
		return count(t.Steps[:t.begun(now)])
	}
	return int(now/t.Loop)*count(t.Steps) + count(t.Steps[:t.begun(now%t.Loop)])
}

// begun returns how many steps have begun by now.
func (t Timeline) begun(now time.Duration) int {
	low, high := 0, len(t.Steps)
	for low < high {
		if mid := (low + high) / 2; t.Steps[mid].At <= now {
			low = mid + 1
		} else {
			high = mid
		}
	}
	return low
}

// rampFrom moves s back towards from, to where a ramp is once the share done of it is over.
func (s *Settings) rampFrom(from *Settings, done float64) {
	s.Delay = between(from.Delay, s.Delay, done)
	s.Jitter = between(from.Jitter, s.Jitter, done)
	s.SpellDelay = between(from.SpellDelay, s.SpellDelay, done)
	s.Loss = between(from.Loss, s.Loss, done)
	s.SpellLoss = between(from.SpellLoss, s.SpellLoss, done)
	s.Duplicate = between(from.Duplicate, s.Duplicate, done)
	s.Corrupt = between(from.Corrupt, s.Corrupt, done)
	s.Reorder = between(from.Reorder, s.Reorder, done)
	if from.Rate > 0 && s.Rate > 0 { // no straight line leads to "no limit"
		s.Rate = int64(math.Round(between(float64(from.Rate), float64(s.Rate), done)))
	}
}

func between[T time.Duration | float64](from, to T, done float64) T {
	return from + T(float64(to-from)*done)
}
