package analyze

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"
	"sort"

	"github.com/disparity/disparity/analyze/internal/parallel"
	"github.com/disparity/disparity/analyze/internal/quantile"
	"github.com/disparity/disparity/analyze/internal/session"
	"github.com/disparity/disparity/analyze/internal/track"
)

// addRows adds the groups, the pooled methods and their breakdowns.
func (a *analysis) addRows(ctx context.Context, r *Result) error {
	type pooledRow struct {
		pool      *pool
		groups    []*group
		row       Row
		breakdown *Breakdown
	}
	var pooled []pooledRow
	for _, p := range a.pools {
		for _, groups := range p.methodRows() {
			pooled = append(pooled, pooledRow{pool: p, groups: groups})
		}
	}
	r.Groups = make([]Row, len(a.groups))
	// The pooled rows take longest, so they start first.
	err := parallel.Each(ctx, a.Workers, len(pooled)+len(a.groups), func(_ *struct{}, i int) error {
		if i >= len(pooled) {
			r.Groups[i-len(pooled)] = a.groupRow(a.groups[i-len(pooled)])
			return nil
		}
		p := &pooled[i]
		var values *quantile.Set
		p.row, values = a.row(p.groups)
		p.row.Labels = maps.Clone(p.pool.labels)
		if a.Blocks && p.row.Sessions > maxBlocks {
			p.row.PerSession = p.row.Blocks
		} else if a.Blocks {
			p.row.PerSession = parts(p.groups, sessionSpans(p.groups))
		}
		if !a.SkipBreakdowns {
			p.breakdown = a.breakdown(p.groups, values)
		}
		return nil
	})
	mean := func(row Row) float64 { return *cmp.Or(row.Mean, new(math.Inf(1))) }
	slices.SortStableFunc(pooled, func(p, q pooledRow) int {
		return cmp.Or(cmp.Compare(p.row.Pool, q.row.Pool), cmp.Compare(q.row.View, p.row.View), cmp.Compare(mean(p.row), mean(q.row)))
	})
	for _, p := range pooled {
		if r.Methods = append(r.Methods, p.row); p.breakdown != nil {
			r.Breakdowns = append(r.Breakdowns, *p.breakdown)
		}
	}
	return err
}

func (a *analysis) groupRow(g *group) Row {
	row, _ := a.row([]*group{g})
	row.Session, row.Client, row.Host, row.Labels = g.Session.Name, g.Name, g.Hosts(), maps.Clone(g.labels)
	return row
}

// row sums up groups of one view and method, and also returns their disparities.
func (a *analysis) row(groups []*group) (Row, *quantile.Set) {
	first := groups[0]
	row := Row{View: first.view, Method: first.method, Pool: first.pool}
	bound, distance := 0.0, 0.0
	longest := map[*session.Session]float64{}
	for _, g := range groups {
		row.Samples, row.Logged = row.Samples+g.samples, row.Logged+g.logged
		if g.samples == 0 {
			continue
		}
		row.Clients++
		if join := joins[g.Base.Basis]; row.Join == "" {
			row.Join = join
		} else if row.Join != join {
			row.Join = JoinMixed
		}
		seconds, speed := g.secondsAndSpeed()
		row.Seconds += max(seconds-longest[g.Session], 0)
		longest[g.Session] = max(seconds, longest[g.Session])
		bound, distance = max(bound, g.ClockBound()), max(distance, g.ClockBound()/1e6*speed)
	}
	row.Join, row.Sessions = cmp.Or(row.Join, joins[first.Base.Basis]), len(longest)
	if row.Samples == 0 {
		return row, nil
	}
	whole := summarise(groups, span{}, false)
	row.Coverage, row.Measures = float64(row.Samples)/float64(row.Logged), whole.Measures
	row.MeanSpeed, row.MovingShare = figure(whole.sums.Speed/whole.sums.Samples), figure(whole.sums.Moving/whole.sums.Samples)
	row.ClockBoundMicros, row.ClockBound = figure(bound), figure(distance)
	blocks := cutBlocks(groups)
	if row.Seconds >= leastSeconds {
		row.MeanCI = meanInterval(blocks)
	}
	if a.Blocks {
		// Each block costs a pass over all the samples, and many sessions are blocks enough.
		if row.Sessions > maxBlocks {
			blocks = sessionSpans(groups)
		}
		row.Blocks = parts(groups, blocks)
	}
	return row, whole.values
}

// secondsAndSpeed returns for how long the group has joined samples, and their mean speed.
func (g *group) secondsAndSpeed() (seconds, speed float64) {
	frame, end := g.weight(), math.Inf(-1)
	for i := range g.tally.Cells {
		if c := &g.tally.Cells[i]; c.Samples > 0 {
			// Each sample stands for the time to the next, unless frames are missing.
			if c.First-end <= 2*frame {
				seconds += c.Last - end
			} else {
				seconds += c.Last - c.First + frame
			}
			speed, end = speed+c.Speed, c.Last
		}
	}
	return math.Round(seconds*1e6) / 1e6, speed / float64(g.samples)
}

// A summary is the measures of some samples, and what they were made from.
type summary struct {
	Measures
	sums    track.Sums
	samples int
	values  *quantile.Set
}

// summarise measures what groups have within a span, or outside it. The zero span is everything.
func summarise(groups []*group, s span, outside bool) summary {
	const lagShift = 2 * track.MaxLag // Quantiles are of values that are not negative.
	var sum summary
	var series []quantile.Series
	var lags []float64
	var beyond int
	var untimed bool
	for _, g := range groups {
		wanted := func(cell int64) bool { return s.session == nil || s.holds(g.Session, cell) != outside }
		weight := g.weight() / groups[0].weight()
		for i := range g.tally.Cells {
			if c := &g.tally.Cells[i]; wanted(c.Index) {
				sum.sums.Add(&c.Sums, weight)
				sum.samples += int(c.Samples)
			}
		}
		lags = slices.Grow(lags, len(g.tally.Windows))
		for _, w := range g.tally.Windows {
			if wanted(w.Cell) && math.IsNaN(w.Lag) {
				beyond++
			} else if wanted(w.Cell) {
				lags = append(lags, w.Lag+lagShift)
			}
		}
		for _, t := range g.tracks {
			for _, values := range t.disparities(s, g.Session, outside) {
				series = append(series, quantile.Series{Values: values, Weight: weight})
			}
		}
		untimed = untimed || g.Session.Axis.Assumed
	}
	if sum.values = quantile.New(series); sum.values == nil {
		return sum
	}
	sums, percentiles := &sum.sums, sum.values.Exact(0.5, 0.95, 0.99)
	sum.Measures = Measures{
		// Rounding must not put the mean of equal values outside them.
		Mean: figure(min(max(sums.Disparity/sums.Samples, sum.values.Min), sum.values.Max)),
		P50:  figure(percentiles[0]), P95: figure(percentiles[1]), P99: figure(percentiles[2]), Max: figure(sum.values.Max),
		// Where no lag helps, none is taken out.
		Residual:    figure(min(sums.Residual/sums.Aligned, sums.Disparity/sums.Samples)),
		ViewError:   figure(sums.ViewError / sums.Viewed),
		FreezeShare: figure(min(sums.FrozeTime/sums.MovingTime, 1)),
	}
	if untimed {
		return sum
	}
	sum.SnapsPerMin, sum.ReversalsPerMin = figure(60*sums.Snaps/sums.Watched), figure(60*sums.Reversals/sums.Watched)
	if len(lags) > beyond {
		lag := quantile.New([]quantile.Series{{Values: lags, Weight: 1}}).Exact(0.5)[0] - lagShift
		sum.LagMillis = figure(float64(int64(math.Round(lag*1e7))) / 1e4)
	}
	return sum
}

// disparities returns the runs of the track's values that lie within a span, or outside it.
func (t *shownTrack) disparities(s span, own *session.Session, outside bool) [][]float64 {
	if s.session != own {
		if s.session == nil || outside {
			return [][]float64{t.Disparities}
		}
		return nil
	}
	start := func(cell int64) int {
		if i := sort.Search(len(t.Marks), func(i int) bool { return t.Marks[i].Cell >= cell }); i < len(t.Marks) {
			return t.Marks[i].Start
		}
		return len(t.Disparities)
	}
	from, to := start(s.from), start(s.to)
	if outside {
		return [][]float64{t.Disparities[:from], t.Disparities[to:]}
	}
	return [][]float64{t.Disparities[from:to]}
}
