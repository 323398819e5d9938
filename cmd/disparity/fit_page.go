package main

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/disparity/disparity/analyze/model"
	"github.com/disparity/disparity/analyze/report/page"
)

// fitPage lays out a result in the order of lme4's summary, after its verdicts.
func fitPage(r *model.Result) *page.Page {
	fit := r.Fits[0]
	p := page.New("Mixed model", "Fitted by REML: "+fit.Formula)
	p.Paragraph(fmt.Sprintf("Rows: %d. Clients: %d. Baseline: %s. REML criterion: %.1f. ML deviance: %.1f.",
		fit.Rows, fit.Clients, r.Baseline, fit.REMLCriterion, fit.MLDeviance))
	var sentences []string
	for _, verdict := range r.Verdicts {
		sentences = append(sentences, verdict.Text)
	}
	for _, effect := range []*model.Effect{r.Velocity, r.Acceleration} {
		if effect != nil && effect.CI != nil {
			sentences = append(sentences, effect.Text)
		}
	}
	p.Findings(sentences...)

	p.Table(varianceTable(fit))
	if fit.Singular {
		p.Note("The fit is singular: the clients differ no more than noise would make them.")
	}
	p.Table(coefficientTable("Fixed effects, with Satterthwaite's df and 95% profile intervals:", fit.Fixed))
	for _, wider := range r.Fits[1:] {
		added := slices.DeleteFunc(slices.Clone(wider.Fixed), func(c model.Coefficient) bool {
			return slices.ContainsFunc(fit.Fixed, func(known model.Coefficient) bool { return known.Term == c.Term })
		})
		p.Table(coefficientTable("Added by "+wider.Formula+":", added))
	}
	if fit.Client != nil {
		p.Table(clientEffectTable(fit))
	}
	p.Paragraph(fmt.Sprintf("R²: marginal %.3f, conditional %.3f. Alone: velocity %s, method %s, acceleration %s.",
		fit.R2.Marginal, fit.R2.Conditional, r2Text(fit.R2.Velocity), r2Text(fit.R2.Method), r2Text(fit.R2.Acceleration)))
	p.Table(shapeTable(fit))
	caveat := "The tables take every row as independent. Consecutive frames of a game are not, so their p values are far too small"
	if len(sentences) == 0 {
		p.Note(caveat + ". Verdicts that allow for it need a column t_s, and methods or speeds to compare.")
	} else {
		p.Note(caveat + "; the sentences at the top allow for it.")
	}
	return p
}

// formatterFor returns a function that shows figures to as many decimals as give scale four digits.
func formatterFor(scale float64) func(float64) string {
	decimals := 4
	if scale > 0 {
		decimals = min(max(3-int(math.Floor(math.Log10(scale))), 0), 15)
	}
	return func(x float64) string { return strconv.FormatFloat(x, 'f', decimals, 64) }
}

func varianceTable(fit model.Fit) page.Table {
	t := page.Table{Caption: "Random effects:", Titles: []string{"group", "variance", "sd", "95% profile interval of sd"}, TextColumns: 1}
	variance, sd := formatterFor(fit.Residual.Variance/10), formatterFor(fit.Residual.SD/10)
	add := func(name string, c *model.Component) {
		if c != nil {
			t.Rows = append(t.Rows, []string{name, variance(c.Variance), sd(c.SD), sd(c.SDProfileCI[0]) + " to " + sd(c.SDProfileCI[1])})
		}
	}
	add("client", fit.Client)
	add("residual", &fit.Residual)
	return t
}

func coefficientTable(caption string, list []model.Coefficient) page.Table {
	t := page.Table{Caption: caption, Titles: []string{"term", "estimate", "se", "df", "t", "p", "interval"}, TextColumns: 1}
	smallest := math.Inf(1)
	for _, c := range list {
		smallest = min(smallest, c.SE)
	}
	show := formatterFor(smallest)
	for _, c := range list {
		p := fmt.Sprintf("%.3g", c.P)
		if c.P < 2e-16 {
			p = "<2e-16"
		}
		t.Rows = append(t.Rows, []string{
			c.Term, show(c.Estimate), show(c.SE), fmt.Sprintf("%.1f", c.DF), fmt.Sprintf("%.2f", c.T), p,
			show(c.ProfileCI[0]) + " to " + show(c.ProfileCI[1]),
		})
	}
	return t
}

func clientEffectTable(fit model.Fit) page.Table {
	t := page.Table{Caption: "Client effects:", Titles: []string{"client", "intercept"}, TextColumns: 1}
	show := formatterFor(fit.Residual.SD)
	for _, client := range slices.Sorted(maps.Keys(fit.BLUPs)) {
		t.Rows = append(t.Rows, []string{client, show(fit.BLUPs[client])})
	}
	return t
}

func shapeTable(fit model.Fit) page.Table {
	t := page.Table{Caption: "R² of disparity on a function of velocity:", Titles: []string{"rows", "linear", "quadratic", "log", "exponential"}, TextColumns: 1}
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(fit.Shapes)), func(name string) bool { return name == "all" || len(fit.Methods) == 1 })
	for _, name := range append([]string{"all"}, names...) {
		s := fit.Shapes[name]
		t.Rows = append(t.Rows, []string{name, r2Text(s.Linear), r2Text(s.Quadratic), r2Text(s.Log), r2Text(s.Exponential)})
	}
	return t
}

func r2Text(r2 *float64) string {
	if r2 == nil {
		return page.Number(nil)
	}
	return fmt.Sprintf("%.3f", *r2)
}
