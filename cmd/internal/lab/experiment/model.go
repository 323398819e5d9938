package experiment

import (
	"slices"

	"github.com/disparity/disparity/analyze"
	"github.com/disparity/disparity/analyze/model"
	"github.com/disparity/disparity/analyze/report/page"
)

// A modelTerm is one figure of one run's mixed model.
type modelTerm struct {
	View  analyze.View
	Name  string
	Value float64
}

// A Term is one figure of the mixed model, fitted to each run and averaged over them.
type Term struct {
	View analyze.View `json:"view"`
	Name string       `json:"term"`
	model.Estimate
}

// modelTerms takes from each view's fits the coefficients of disparity ~ velocity +
// method + (1 | client), and how well speed, its shapes and acceleration explain disparity.
func modelTerms(result *analyze.Result) []modelTerm {
	var terms []modelTerm
	for _, effects := range result.Effects {
		add := func(name string, value *float64) {
			if value != nil {
				terms = append(terms, modelTerm{effects.View, name, *value})
			}
		}
		plainest := slices.IndexFunc(result.Models, func(m analyze.Model) bool { return m.View == effects.View })
		if plainest < 0 {
			continue
		}
		fit := result.Models[plainest]
		for _, c := range fit.Fixed {
			add(c.Term, &c.Estimate)
		}
		if a := effects.Acceleration; a != nil {
			add("acceleration", &a.Value)
			add("r2_gain_acceleration", &a.R2Gain)
		}
		if v := effects.Velocity; v != nil {
			add("r2_gain_velocity", &v.R2Gain)
		}
		shapes := fit.Shapes["all"]
		add("r2_linear", shapes.Linear)
		add("r2_quadratic", shapes.Quadratic)
		add("r2_log", shapes.Log)
		add("r2_exponential", shapes.Exponential)
	}
	return terms
}

func summariseModels(runs []*run) []Term {
	terms := []Term{}
	for _, first := range runs {
		for _, t := range first.Model {
			if findTerm(terms, t.View, t.Name) != nil {
				continue
			}
			mean := overRuns(runs, func(r *run) (float64, bool) {
				if i := slices.IndexFunc(r.Model, func(u modelTerm) bool { return u.View == t.View && u.Name == t.Name }); i >= 0 {
					return r.Model[i].Value, true
				}
				return 0, false
			})
			terms = append(terms, Term{t.View, t.Name, *mean})
		}
	}
	return terms
}

func findTerm(terms []Term, view analyze.View, name string) *Term {
	if i := slices.IndexFunc(terms, func(t Term) bool { return t.View == view && t.Name == name }); i >= 0 {
		return &terms[i]
	}
	return nil
}

// addModels adds a table with a row for each term and a column for each cell.
func (r *Result) addModels(p *page.Page) {
	table := page.Table{Titles: []string{"view", "term"}, TextColumns: 2}
	var listed []Term
	for _, c := range r.Cells {
		table.Titles = append(table.Titles, r.plan.shortName(c.levels))
		for _, t := range c.Model {
			if findTerm(listed, t.View, t.Name) == nil {
				listed = append(listed, t)
			}
		}
	}
	if len(listed) == 0 {
		return
	}
	for _, t := range listed {
		figures := make([]*model.Estimate, len(r.Cells))
		for i, c := range r.Cells {
			if found := findTerm(c.Model, t.View, t.Name); found != nil {
				figures[i] = &found.Estimate
			}
		}
		table.Rows = append(table.Rows, append([]string{string(t.View), t.Name}, formatEstimates(figures, 4, true)...))
	}
	p.Heading("The model: disparity ~ velocity + method + (1 | client)")
	p.Table(table)
	p.Note("Fitted to each run; ± is the 95% interval over runs. A method's term is in metres against the baseline, velocity's in seconds. " +
		"r2_gain is the share of variance that a predictor adds; the other r2 are those of a straight line on v, v², log(1 + v) and exp(v).")
}
