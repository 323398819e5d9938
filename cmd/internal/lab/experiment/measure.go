package experiment

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/disparity/disparity/analyze"
	"github.com/disparity/disparity/cmd/internal/game/server"
)

// A measure is one figure of a run. It is nil where the run cannot tell.
type measure struct {
	name, title string
	share       bool // from 0 to 1, and shown as a percentage

	// One of these is set.
	ofMethod func(*analyze.Result, *analyze.Row) *float64
	ofMatch  func(*analyze.Result, []server.Shot) *float64
}

func rowMeasure(name, title string, field func(*analyze.Row) *float64) *measure {
	return &measure{name: name, title: title, ofMethod: func(_ *analyze.Result, row *analyze.Row) *float64 { return field(row) }}
}

func asShare(m *measure) *measure {
	m.share = true
	return m
}

var measures = []*measure{
	rowMeasure("mean", "Mean disparity (m)", func(r *analyze.Row) *float64 { return r.Mean }),
	rowMeasure("p50", "Median disparity (m)", func(r *analyze.Row) *float64 { return r.P50 }),
	rowMeasure("p95", "p95 of disparity (m)", func(r *analyze.Row) *float64 { return r.P95 }),
	rowMeasure("p99", "p99 of disparity (m)", func(r *analyze.Row) *float64 { return r.P99 }),
	rowMeasure("max", "A run's worst disparity (m)", func(r *analyze.Row) *float64 { return r.Max }),
	rowMeasure("lag_ms", "Lag (ms)", func(r *analyze.Row) *float64 { return r.LagMillis }),
	rowMeasure("residual", "Disparity left without the lag (m)", func(r *analyze.Row) *float64 { return r.Residual }),
	rowMeasure("view_error", "View error (m)", func(r *analyze.Row) *float64 { return r.ViewError }),
	rowMeasure("snaps_per_min", "Snaps a minute", func(r *analyze.Row) *float64 { return r.SnapsPerMin }),
	asShare(rowMeasure("freeze_share", "Time frozen (%)", func(r *analyze.Row) *float64 { return r.FreezeShare })),
	rowMeasure("reversals_per_min", "Reversals a minute", func(r *analyze.Row) *float64 { return r.ReversalsPerMin }),
	{name: "spread", title: "Worst player's mean less the best's (m)", ofMethod: spread},
	{name: "corrections_per_min", title: "Corrections a minute", ofMethod: correctionsPerMinute},

	{name: "down_bytes_per_s", title: "Bytes a second to a player", ofMatch: traffic(func(t analyze.Traffic) float64 { return t.ReceivedPerS })},
	{name: "up_bytes_per_s", title: "Bytes a second from a player", ofMatch: traffic(func(t analyze.Traffic) float64 { return t.SentPerS })},
	{name: "hit_agreement", title: "Shots that shooter and server judge alike (%)", share: true,
		ofMatch: hitShare(func(h analyze.Hits) (int, int) { return h.BothHit + h.BothMissed, h.Shots })},
	{name: "hits_confirmed", title: "Hits seen by the shooter that the server confirms (%)", share: true,
		ofMatch: hitShare(func(h analyze.Hits) (int, int) { return h.BothHit, h.BothHit + h.ClientOnly })},
	{name: "behind_cover_share", title: "Victims who were behind cover (%)", share: true, ofMatch: behindCoverShare},
	{name: "behind_cover_m", title: "How far behind cover those were (m)", ofMatch: behindCover(func(s server.Shot) float64 { return s.CoverDistance })},
	{name: "behind_cover_ms", title: "How long behind cover those were (ms)", ofMatch: behindCover(func(s server.Shot) float64 { return s.CoverTime.Seconds() * 1e3 })},
}

func measureNamed(name string) *measure {
	if i := slices.IndexFunc(measures, func(m *measure) bool { return m.name == name }); i >= 0 {
		return measures[i]
	}
	return nil
}

// An average is a ratio of sums, and unknown while its divisor is zero.
type average struct{ sum, count float64 }

func (a *average) add(x float64) { a.sum, a.count = a.sum+x, a.count+1 }

func (a average) value() *float64 {
	if a.count == 0 {
		return nil
	}
	return new(a.sum / a.count)
}

func spread(result *analyze.Result, row *analyze.Row) *float64 {
	for _, f := range result.Fairness {
		if f.View == row.View && f.Method == row.Method {
			return &f.Spread
		}
	}
	return nil
}

// correctionsPerMinute averages over the clients. One that logged no correction made none.
func correctionsPerMinute(result *analyze.Result, row *analyze.Row) *float64 {
	if row.View != analyze.Own {
		return nil
	}
	perClient := average{count: float64(row.Clients)}
	for _, c := range result.Corrections {
		if c.Method == row.Method && c.PerMin != nil && isGuest(result, c.Client) {
			perClient.sum += *c.PerMin
		}
	}
	return perClient.value()
}

// isGuest reports whether a node is a client that plays over a link.
func isGuest(result *analyze.Result, node string) bool {
	return slices.ContainsFunc(result.Sessions[0].Nodes, func(n analyze.Node) bool { return n.Name == node && n.Role == "client" && !n.Host })
}

func traffic(rate func(analyze.Traffic) float64) func(*analyze.Result, []server.Shot) *float64 {
	return func(result *analyze.Result, _ []server.Shot) *float64 {
		var perClient average
		for _, t := range result.Traffic {
			if isGuest(result, t.Node) {
				perClient.add(rate(t))
			}
		}
		return perClient.value()
	}
}

func hitShare(count func(analyze.Hits) (part, whole int)) func(*analyze.Result, []server.Shot) *float64 {
	return func(result *analyze.Result, _ []server.Shot) *float64 {
		var share average
		for _, h := range result.Hits {
			if isGuest(result, h.Client) {
				part, whole := count(h)
				share.sum, share.count = share.sum+float64(part), share.count+float64(whole)
			}
		}
		return share.value()
	}
}

func behindCoverShare(_ *analyze.Result, shots []server.Shot) *float64 {
	var share average
	for _, s := range shots {
		switch {
		case s.BehindCover:
			share.add(1)
		case s.Victim != "":
			share.add(0)
		}
	}
	return share.value()
}

func behindCover(depth func(server.Shot) float64) func(*analyze.Result, []server.Shot) *float64 {
	return func(_ *analyze.Result, shots []server.Shot) *float64 {
		var mean average
		for _, s := range shots {
			if s.BehindCover {
				mean.add(depth(s))
			}
		}
		return mean.value()
	}
}

// A view is a part of the report: a measure over the matrix, or against another measure.
type view struct {
	y, x *measure // x is nil for the matrix
}

func readViews(n *yaml.Node) ([]view, error) {
	items, err := itemsOf(n, "measures to show")
	if err != nil {
		return nil, err
	}
	var views []view
	for _, item := range items {
		text, err := scalarOf(item, "a measure to show")
		if err != nil {
			return nil, err
		}
		y, x, paired := strings.Cut(text, " against ")
		v := view{y: measureNamed(strings.TrimSpace(y)), x: measureNamed(strings.TrimSpace(x))}
		switch {
		case v.y == nil || paired && v.x == nil:
			var names []string
			for _, m := range measures {
				names = append(names, m.name)
			}
			return nil, errorAt(item, "cannot show %q: write MEASURE or MEASURE against MEASURE, from %s", text, strings.Join(names, ", "))
		case paired && v.y.ofMethod == nil && v.x.ofMethod != nil:
			return nil, errorAt(item, "%s is the same for every method: write %s against %s", v.y.name, v.x.name, v.y.name)
		}
		views = append(views, v)
	}
	return views, nil
}
