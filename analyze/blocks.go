package analyze

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/disparity/disparity/analyze/internal/session"
	"github.com/disparity/disparity/analyze/internal/track"
)

const (
	// leastSeconds is the least joined time that gets an interval.
	leastSeconds = 5

	minBlocks, maxBlocks = 3, 10
)

// A span is the cells of one session from one index up to another.
type span struct {
	session  *session.Session
	from, to int64
	level    // of the samples in it
}

func (s span) holds(of *session.Session, cell int64) bool {
	return of == s.session && cell >= s.from && cell < s.to
}

// A level is a weighted sum of disparity.
type level struct{ sum, weight float64 }

func (l *level) add(other level) { l.sum, l.weight = l.sum+other.sum, l.weight+other.weight }

// halfSeconds returns, session by session, a span for each cell in which the groups have samples.
func halfSeconds(groups []*group) (sessions [][]span) {
	for len(groups) > 0 {
		var cells []span
		for s := groups[0].Session; len(groups) > 0 && groups[0].Session == s; groups = groups[1:] {
			weight := groups[0].weight()
			cells = slices.Grow(cells, len(groups[0].tally.Cells))
			for i := range groups[0].tally.Cells {
				if c := &groups[0].tally.Cells[i]; c.Samples > 0 {
					cells = append(cells, span{s, c.Index, c.Index + 1, level{weight * c.Disparity, weight * c.Samples}})
				}
			}
		}
		slices.SortFunc(cells, func(a, b span) int { return cmp.Compare(a.from, b.from) })
		merged := cells[:0]
		for _, c := range cells {
			if n := len(merged); n > 0 && merged[n-1].from == c.from {
				merged[n-1].add(c.level)
			} else {
				merged = append(merged, c)
			}
		}
		if len(merged) > 0 {
			sessions = append(sessions, merged)
		}
	}
	return sessions
}

// cover returns the span of consecutive cells.
func cover(cells []span) span {
	whole := span{session: cells[0].session, from: cells[0].from, to: cells[len(cells)-1].to}
	for _, c := range cells {
		whole.add(c.level)
	}
	return whole
}

func sessionSpans(groups []*group) (spans []span) {
	for _, cells := range halfSeconds(groups) {
		spans = append(spans, cover(cells))
	}
	return spans
}

// cutBlocks cuts each session into blocks about three times as long as the
// disparity's memory, judged by how alike neighbouring half seconds are.
func cutBlocks(groups []*group) (blocks []span) {
	for _, cells := range halfSeconds(groups) {
		whole := cover(cells)
		var products, squares, previous float64
		for _, c := range cells {
			deviation := c.sum/c.weight - whole.sum/whole.weight
			products, squares, previous = products+deviation*previous, squares+deviation*deviation, deviation
		}
		rho := 0.0
		if rounding := 1e-9 * whole.sum / whole.weight; squares > rounding*rounding*float64(len(cells)) {
			rho = min(max(products/squares, 0), 0.999)
		}
		memory := (1 + rho) / (1 - rho)
		count := min(max(int(float64(len(cells))/(3*memory)), minBlocks), maxBlocks, len(cells))
		for b := range count {
			blocks = append(blocks, cover(cells[b*len(cells)/count:(b+1)*len(cells)/count]))
		}
	}
	return blocks
}

// meanInterval returns the 95% interval of the mean, by leaving out each block in turn.
func meanInterval(blocks []span) *[2]float64 {
	if len(blocks) < minBlocks {
		return nil
	}
	var whole level
	for _, b := range blocks {
		whole.add(b.level)
	}
	mean, count, squares := whole.sum/whole.weight, float64(len(blocks)), 0.0
	for _, b := range blocks {
		shift := (whole.sum-b.sum)/(whole.weight-b.weight) - mean
		squares += shift * shift
	}
	reach := distuv.StudentsT{Sigma: 1, Nu: count - 1}.Quantile(0.975)*math.Sqrt((count-1)/count*squares) + 1e-12*mean
	return &[2]float64{max(mean-reach, 0), mean + reach}
}

func parts(groups []*group, spans []span) []Part {
	parts := make([]Part, len(spans))
	for i, s := range spans {
		within := summarise(groups, s, false)
		parts[i] = Part{
			Session: s.session.Name, StartS: float64(s.from) * track.CellSeconds, EndS: float64(s.to) * track.CellSeconds,
			Samples: within.samples, Within: within.Measures, Without: summarise(groups, s, true).Measures,
		}
	}
	return parts
}
