package whatif

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/disparity/disparity/analyze/report/page"
)

// Page returns the advice, to stand above the analysis of the methods at their defaults.
// It lists a few of the unbeaten settings, or all.
func (r *Result) Page(all bool) *page.Page {
	p := page.New("What if the network were "+r.Network, "")
	p.Findings(r.findings()...)

	unbeaten := slices.DeleteFunc(slices.Clone(r.Sweep), func(s Setting) bool { return !s.Unbeaten })
	p.Heading(fmt.Sprintf("Unbeaten on error, smoothness and bytes at once: %d of %d settings", len(unbeaten), len(r.Sweep)))
	const units = "Hz is snapshots a second, and B/s is bytes a second for each entity."
	if shortlist := r.shortlist(); all || len(shortlist) == 0 {
		p.Table(r.table(unbeaten))
		p.Note(units)
	} else {
		p.Table(r.table(shortlist))
		p.Note(units + " Listed for each rate, within any limits: the closest, the closest smooth one, the cheapest and the one with the fewest snaps. " +
			"--all lists every unbeaten setting.")
	}
	p.Charts(
		r.chart(unbeaten, "Error against smoothness", "snaps a minute", snapsCost),
		r.chart(unbeaten, "Error against bandwidth", "bytes a second for each entity", bytesCost),
	)

	p.Heading("What the log cannot tell")
	for _, assumption := range r.Assumptions {
		p.Paragraph(assumption)
	}
	p.Heading(fmt.Sprintf("Every method at its defaults, with %g snapshots a second", r.SnapshotRate))
	return p
}

func (r *Result) findings() []string {
	advice := r.Recommendation
	within := ""
	if len(advice.Limits) > 0 {
		within = " within " + strings.Join(advice.Limits, " and ")
	}
	switch {
	case !advice.EnoughEvidence:
		return []string{fmt.Sprintf("Under %d s could be replayed, which is too little evidence for advice: give a longer log.", leastSeconds)}
	case advice.Best == nil:
		return []string{fmt.Sprintf("No setting stays%s on the network %s: loosen a limit.", within, r.Network)}
	}

	sentences := []string{fmt.Sprintf("Closest%s on the network %s: %s.", within, r.Network, r.describe(advice.Best))}
	switch advice.Smooth {
	case nil:
		sentences = append(sentences, fmt.Sprintf("No setting%s looks smooth (at most %d snaps a minute, and %s of the time frozen).",
			within, smoothSnapsPerMin, page.Percent(new(smoothFreezeShare))))
	case advice.Best:
	default:
		sentences = append(sentences, fmt.Sprintf("Closest that looks smooth: %s.", r.describe(advice.Smooth)))
	}
	if advice.Thrifty != nil && advice.Thrifty != advice.Smooth {
		sentences = append(sentences, fmt.Sprintf("Closest that looks smooth with no more than %g snapshots a second: %s.", r.SnapshotRate, r.describe(advice.Thrifty)))
	}
	return sentences
}

func (r *Result) describe(s *Setting) string {
	return fmt.Sprintf("%s at %g Hz (mean %s, %s snaps a minute, %g B/s an entity)",
		s.Method, s.SnapshotRate, strings.TrimSpace(page.Number(s.Mean)+" "+r.Unit), page.Number(s.SnapsPerMin), s.Bytes)
}

func (r *Result) table(settings []Setting) page.Table {
	table := page.Table{TextColumns: 1, Titles: []string{"method", "Hz", "B/s", "mean", "p95", "lag ms", "snaps/min", "frozen"}}
	var distances []*float64
	for _, s := range settings {
		distances = append(distances, s.Mean, s.P95)
	}
	texts := page.Numbers(distances...)
	for i, s := range settings {
		table.Rows = append(table.Rows, []string{
			s.Method, fmt.Sprintf("%.0f", s.SnapshotRate), fmt.Sprint(s.Bytes), texts[2*i], texts[2*i+1],
			fixed(s.LagMillis, 0), fixed(s.SnapsPerMin, 1), page.Percent(s.FreezeShare),
		})
	}
	return table
}

func fixed(x *float64, decimals int) string {
	if x == nil {
		return "-"
	}
	unit := math.Pow10(decimals)
	return fmt.Sprintf("%.*f", decimals, math.Round(*x*unit)/unit+0) // adding 0 drops the sign of -0
}

// chart plots the mean against another of the settings' costs, with a colour for each method.
func (r *Result) chart(settings []Setting, title, xLabel string, cost int) page.Chart {
	chart := page.Chart{
		Title: title, Caption: "The unbeaten settings. Lower left is better.",
		X: page.Axis{Label: xLabel}, Y: page.Axis{Label: strings.TrimSuffix("mean disparity ("+r.Unit+")", " ()")},
	}
	for _, s := range settings {
		name, _, _ := strings.Cut(s.Method, ":")
		i := slices.IndexFunc(chart.Series, func(series page.Series) bool { return series.Name == name })
		if i < 0 {
			i, chart.Series = len(chart.Series), append(chart.Series, page.Series{Name: name, Scatter: true})
		}
		costs := s.costs()
		chart.Series[i].Points = append(chart.Series[i].Points, page.Point{X: costs[cost], Y: costs[errorCost]})
	}
	return chart
}
