package experiment

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/disparity/disparity/analyze"
	"github.com/disparity/disparity/analyze/model"
	"github.com/disparity/disparity/analyze/report/page"
)

// With more columns than this, a table has no room for the intervals.
const mostColumnsWithIntervals = 5

// Page returns the report, and its charts.
func (r *Result) Page() (*page.Page, []page.Chart) {
	p := page.New("Experiment: "+r.Experiment, r.method())
	if r.Question != "" {
		p.Paragraph(r.Question)
	}
	if findings := r.findings(); len(findings) > 0 {
		p.Findings(findings...)
	}
	if len(r.Warnings) > 0 {
		p.Warnings(r.Warnings...)
	}

	var all []page.Chart
	for _, v := range r.plan.views {
		for _, g := range r.grids(v.y) {
			charts := g.curves()
			if v.x != nil {
				charts = g.against(v.x)
			} else {
				p.Heading(g.title())
				g.addTable(p)
			}
			p.Charts(charts...)
			all = append(all, charts...)
		}
	}
	r.addModels(p)
	return p, all
}

// method says in a line how the figures were got.
func (r *Result) method() string {
	clock := "on the virtual clock"
	if r.Realtime {
		clock = "in real time"
	}
	e := r.plan
	observed := 0
	for _, c := range e.cells {
		observed = max(observed, c.observers)
	}
	return fmt.Sprintf("Each figure is the mean of %d runs of %v %s, seed %d, with up to %d players observing.", e.repeats, e.duration, clock, r.Seed, observed)
}

// findings says which methods have the lowest mean, and how often.
func (r *Result) findings() []string {
	var sentences []string
	for _, g := range r.grids(measureNamed("mean")) {
		wins := map[string]int{}
		for i := range r.Cells {
			if best := r.Cells[i].best(g.view); best != nil {
				wins[best.Method]++
			}
		}
		if len(g.methods) < 2 || len(wins) == 0 {
			continue
		}
		names := slices.Sorted(maps.Keys(wins))
		slices.SortStableFunc(names, func(a, b string) int { return wins[b] - wins[a] })
		if len(r.Cells) > 1 {
			for i, name := range names {
				names[i] = fmt.Sprintf("%s in %d", name, wins[name])
			}
			names[0] += fmt.Sprintf(" of the %d cells", len(r.Cells))
		}
		sentences = append(sentences, fmt.Sprintf("Lowest mean disparity for %s: %s.", viewWords[g.view], strings.Join(names, ", ")))
	}
	return sentences
}

var viewWords = map[analyze.View]string{analyze.Remote: "other players", analyze.Own: "the player's own entity"}

// A grid is one measure of one view over the matrix. The first axis runs across;
// each combination of the others is a facet.
type grid struct {
	*Result
	measure *measure
	view    analyze.View // empty for a measure of the match
	methods []int        // indexes into a cell's Methods; one stand-in for a measure of the match
}

// grids leaves out a view in which the measure is never known.
func (r *Result) grids(m *measure) []grid {
	if m.ofMatch != nil {
		return []grid{{r, m, "", []int{0}}}
	}
	var grids []grid
	for _, view := range []analyze.View{analyze.Remote, analyze.Own} {
		g, known := grid{Result: r, measure: m, view: view}, false
		for i, spec := range r.plan.methods {
			if viewOf(spec) == view {
				g.methods = append(g.methods, i)
				known = known || slices.ContainsFunc(r.Cells, func(c Cell) bool { return c.figure(m, i) != nil })
			}
		}
		if known {
			grids = append(grids, g)
		}
	}
	return grids
}

func (g grid) title() string {
	if g.view == "" {
		return g.measure.title
	}
	return g.measure.title + ", " + viewWords[g.view]
}

// across returns the first axis, or a stand-in if there is none.
func (g grid) across() axis {
	if len(g.plan.axes) == 0 {
		return axis{levels: []level{{name: g.measure.name}}}
	}
	return g.plan.axes[0]
}

func (g grid) facets() int { return len(g.Cells) / len(g.across().levels) }

func (g grid) cell(column, facet int) *Cell { return &g.Cells[column*g.facets()+facet] }

// facetLevels names a facet's level on each axis after the first.
func (g grid) facetLevels(facet int) (axes, levels []string) {
	for i, level := range g.cell(0, facet).levels {
		if i > 0 {
			axes, levels = append(axes, g.plan.axes[i].name), append(levels, g.plan.axes[i].levels[level].name)
		}
	}
	return axes, levels
}

// figure returns a measure as it is shown, with shares in percent.
func (c *Cell) figure(m *measure, method int) *model.Estimate {
	figure := c.Match[m.name]
	if m.ofMethod != nil {
		figure = c.Methods[method].Figures[m.name]
	}
	if figure == nil || !m.share {
		return figure
	}
	percent := &model.Estimate{Value: 100 * figure.Value}
	if ci := figure.CI; ci != nil {
		percent.CI = &[2]float64{100 * ci[0], 100 * ci[1]}
	}
	return percent
}

func (g grid) addTable(p *page.Page) {
	across := g.across()
	table := page.Table{}
	table.Titles, _ = g.facetLevels(0)
	if g.view != "" {
		table.Titles = append(table.Titles, "method")
	}
	table.TextColumns = len(table.Titles)
	for _, l := range across.levels {
		table.Titles = append(table.Titles, l.name)
	}
	if across.name != "" {
		table.Caption = "Across: " + across.name
	}

	var figures []*model.Estimate
	var marks []string
	ranked := g.measure.name == "mean" && len(g.methods) > 1
	for facet := range g.facets() {
		for _, method := range g.methods {
			_, row := g.facetLevels(facet)
			if g.view != "" {
				row = append(row, g.plan.methods[method].String())
			}
			table.Rows = append(table.Rows, row)
			for column := range across.levels {
				c, mark := g.cell(column, facet), ""
				if ranked && c.Methods[method].leads() {
					mark = "*"
				}
				figures, marks = append(figures, c.figure(g.measure, method)), append(marks, mark)
			}
		}
	}
	withIntervals := len(across.levels) <= mostColumnsWithIntervals
	for i, text := range formatEstimates(figures, withIntervals) {
		row := &table.Rows[i/len(across.levels)]
		*row = append(*row, marks[i]+text)
	}
	p.Table(table)

	note := intervalNote(figures, withIntervals)
	if ranked {
		note += " * is the lowest, or cannot be told from it run by run."
	}
	p.Note(strings.TrimSpace(note))
}

// formatEstimates writes figures with the same decimals.
func formatEstimates(figures []*model.Estimate, withIntervals bool) []string {
	values := make([]*float64, len(figures))
	for i, f := range figures {
		if f != nil {
			values[i] = &f.Value
		}
	}
	texts := page.Numbers(values...)
	for i, f := range figures {
		if withIntervals && f != nil && f.CI != nil {
			_, decimals, _ := strings.Cut(texts[i], ".")
			texts[i] += " ±" + strconv.FormatFloat(f.CI[1]-f.Value, 'f', min(len(decimals), 6), 64)
		}
	}
	return texts
}

func intervalNote(figures []*model.Estimate, shown bool) string {
	var halves []float64
	for _, f := range figures {
		if f != nil && f.CI != nil {
			halves = append(halves, f.CI[1]-f.Value)
		}
	}
	switch {
	case len(halves) == 0:
		return "There are too few runs for intervals."
	case shown:
		return "± is the 95% interval over runs."
	}
	slices.Sort(halves)
	return fmt.Sprintf("95%% intervals over runs are typically ±%s, and at most ±%s.", page.Number(&halves[len(halves)/2]), page.Number(&halves[len(halves)-1]))
}

// Rows returns the result as a table for CSV: a row for each cell and method.
func (r *Result) Rows() [][]string {
	var header []string
	for _, a := range r.plan.axes {
		header = append(header, a.name)
	}
	header = append(header, "runs", "view", "method", "samples", "coverage")
	for _, m := range measures {
		header = append(header, m.name, m.name+"_low", m.name+"_high")
	}

	rows := [][]string{header}
	for _, c := range r.Cells {
		for _, method := range c.Methods {
			var row []string
			for _, a := range r.plan.axes {
				row = append(row, c.Settings[a.name])
			}
			row = append(row, strconv.Itoa(c.Runs), string(method.View), method.Method, strconv.Itoa(method.Samples), page.Field(&method.Coverage))
			for _, m := range measures {
				row = append(row, estimateFields(cmp.Or(method.Figures[m.name], c.Match[m.name]))...)
			}
			rows = append(rows, row)
		}
	}
	return rows
}

func estimateFields(f *model.Estimate) []string {
	fields := make([]string, 3)
	if f != nil {
		fields[0] = page.Field(&f.Value)
		if f.CI != nil {
			fields[1], fields[2] = page.Field(&f.CI[0]), page.Field(&f.CI[1])
		}
	}
	return fields
}
