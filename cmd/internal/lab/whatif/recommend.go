package whatif

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/disparity/disparity/analyze"
	"github.com/disparity/disparity/analyze/gate"
)

// What counts as smooth, and the least evidence for any advice.
const (
	smoothSnapsPerMin = 2
	smoothFreezeShare = 0.01
	leastSeconds      = 5
)

// Limits are what a recommended setting must keep to.
type Limits struct {
	measures []gate.Limit
	bytes    float64 // an entity a second; 0 is no limit
}

// Add takes a limit as --max spells it.
func (l *Limits) Add(text string) error {
	if value, isBytes := strings.CutPrefix(text, "bytes="); isBytes {
		bytes, err := strconv.ParseUint(value, 10, 32)
		if err != nil || bytes == 0 {
			return errors.New("give whole bytes a second for each entity, as in bytes=400")
		}
		l.bytes = float64(bytes)
		return nil
	}
	limit, err := gate.ParseLimit(text)
	switch {
	case err != nil:
		return err
	case strings.HasPrefix(limit.String(), "view_error="):
		return errors.New("a replay does not measure view error: limit residual, which is the error without the lag")
	}
	l.measures = append(l.measures, limit)
	return nil
}

func (l Limits) words() []string {
	words := []string{}
	for _, limit := range l.measures {
		words = append(words, limit.String())
	}
	if l.bytes > 0 {
		words = append(words, "bytes="+strconv.Itoa(int(l.bytes)))
	}
	return words
}

func (l Limits) allow(s *Setting) bool {
	return (l.bytes == 0 || s.Bytes <= l.bytes) && !slices.ContainsFunc(l.measures, func(limit gate.Limit) bool { return !limit.Holds(s.Measures) })
}

// A Recommendation picks from the sweep. Each pick has the lowest mean disparity
// of the settings that qualify, and is nil if none does.
type Recommendation struct {
	// EnoughEvidence is false if the log is too short for any pick.
	EnoughEvidence bool     `json:"enough_evidence"`
	Limits         []string `json:"limits"`

	Best   *Setting `json:"best"`   // within the limits, if there are any
	Smooth *Setting `json:"smooth"` // within them, with at most 2 snaps a minute and 1% of the time frozen
	// Thrifty is like Smooth, at no more than the usual snapshot rate.
	Thrifty *Setting `json:"thrifty"`
}

// Indexes into a setting's costs.
const (
	errorCost = iota
	snapsCost
	freezeCost
	bytesCost
)

// costs are what a setting is judged by; lower is better. What is not known counts as the worst.
func (s *Setting) costs() [4]float64 {
	known := func(x *float64) float64 { return *cmp.Or(x, new(math.Inf(1))) }
	return [4]float64{known(s.Mean), known(s.SnapsPerMin), known(s.FreezeShare), s.Bytes}
}

func (s *Setting) beats(other *Setting) bool {
	ours, theirs := s.costs(), other.costs()
	for i := range ours {
		if ours[i] > theirs[i] {
			return false
		}
	}
	return ours != theirs
}

func (s *Setting) smooth() bool {
	costs := s.costs()
	return costs[snapsCost] <= smoothSnapsPerMin && costs[freezeCost] <= smoothFreezeShare
}

func (r *Result) recommend() {
	slices.SortStableFunc(r.Sweep, func(a, b Setting) int {
		ours, theirs := a.costs(), b.costs()
		return slices.Compare(ours[:], theirs[:])
	})
	for i := range r.Sweep {
		s := &r.Sweep[i]
		s.Unbeaten = !slices.ContainsFunc(r.Sweep[:i], func(closer Setting) bool { return closer.beats(s) })
	}

	advice := &r.Recommendation
	advice.Limits = r.limits.words()
	advice.EnoughEvidence = slices.ContainsFunc(r.Methods, func(row analyze.Row) bool { return row.Seconds >= leastSeconds })
	if !advice.EnoughEvidence {
		return
	}
	first := func(qualifies func(*Setting) bool) *Setting {
		for i := range r.Sweep {
			if s := &r.Sweep[i]; r.limits.allow(s) && qualifies(s) {
				return s
			}
		}
		return nil
	}
	advice.Best = first(func(*Setting) bool { return true })
	advice.Smooth = first((*Setting).smooth)
	advice.Thrifty = first(func(s *Setting) bool { return s.smooth() && s.SnapshotRate <= r.SnapshotRate })
}

// shortlist picks from the unbeaten settings within the limits, at each snapshot
// rate: the closest, the closest smooth one, the cheapest, and the one with the fewest snaps.
func (r *Result) shortlist() []Setting {
	byRate := map[float64][]Setting{}
	for _, s := range r.Sweep {
		if s.Unbeaten && r.limits.allow(&s) {
			byRate[s.SnapshotRate] = append(byRate[s.SnapshotRate], s)
		}
	}
	return slices.DeleteFunc(slices.Clone(r.Sweep), func(s Setting) bool {
		rivals := byRate[s.SnapshotRate] // the closest first, so that it wins each tie below
		if len(rivals) == 0 {
			return true
		}
		lowest := func(cost int) Setting {
			return slices.MinFunc(rivals, func(a, b Setting) int { return cmp.Compare(a.costs()[cost], b.costs()[cost]) })
		}
		smooth := max(0, slices.IndexFunc(rivals, func(rival Setting) bool { return rival.smooth() }))
		return s != rivals[0] && s != rivals[smooth] && s != lowest(snapsCost) && s != lowest(bytesCost)
	})
}
