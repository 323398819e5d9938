package experiment

import (
	"slices"

	"github.com/disparity/disparity/analyze"
	"github.com/disparity/disparity/analyze/model"
)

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
	shown := &model.Estimate{Value: 100 * figure.Value}
	if ci := figure.CI; ci != nil {
		shown.CI = &[2]float64{100 * ci[0], 100 * ci[1]}
	}
	return shown
}
