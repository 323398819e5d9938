package report

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/disparity/disparity/analyze"
	"github.com/disparity/disparity/analyze/internal/plain"
	"github.com/disparity/disparity/analyze/model"
	"github.com/disparity/disparity/analyze/report/internal/doc"
)

func (s *summary) verdictList() []doc.Block {
	var blocks []doc.Block
	for _, verdicts := range groupBy(s.Verdicts, func(v analyze.Verdict) [2]string { return [2]string{v.Pool, string(v.View)} }) {
		var list doc.List
		for _, v := range verdicts {
			list = append(list, v.Text)
		}
		blocks = append(blocks, doc.Subheading(s.subject(verdicts[0].Pool, verdicts[0].View)), list)
	}
	return blocks
}

func (s *summary) modelTables() []doc.Block {
	var blocks []doc.Block
	for _, fits := range groupBy(s.Models, func(m analyze.Model) [2]string { return [2]string{m.Pool, string(m.View)} }) {
		first := fits[0]
		sentences, more := s.effects(first.Pool, first.View)
		more = append(more, varianceTable(first.Fit))
		for _, wider := range fits[1:] {
			more = append(more, coefficientTable(wider.Fit), doc.Note(fitFacts(wider.Fit)))
		}
		more = append(append(more, ifAny(shapeTable(first.Fit))...), ifAny(clientEffectTable(first.Fit))...)
		blocks = append(blocks, doc.Subheading(s.subject(first.Pool, first.View)), sentences,
			coefficientTable(first.Fit), doc.Note(fitFacts(first.Fit)),
			doc.Fold{Summary: "Slopes, variances, wider models, shapes and client effects", Blocks: more})
	}
	if len(blocks) == 0 {
		return nil
	}
	return append(blocks, doc.Note("The models' tables are what lme4 would print. They take frames as independent, which they are not, "+
		"so their intervals and p values are far too small. The sentences, slopes and verdicts allow for that."))
}

// effects returns what the block jackknife says of velocity and acceleration.
func (s *summary) effects(pool string, view analyze.View) (sentences doc.List, slopes []doc.Block) {
	t := newTable("Disparity added by speed, as the lag in ms that would cause it", 1, "method", "slope", "95% interval", "at rest")
	for _, e := range filter(s.Effects, func(e analyze.Effects) bool { return e.Pool == pool && e.View == view }) {
		for _, effect := range []*model.Effect{e.Velocity, e.Acceleration} {
			if effect != nil {
				initial, size := utf8.DecodeRuneInString(effect.Text)
				sentences = append(sentences, string(unicode.ToUpper(initial))+effect.Text[size:]+".")
			}
		}
		for _, m := range e.Methods {
			if m.Slope == nil {
				continue
			}
			interval := plain.Missing
			if ends := m.Slope.CI; ends != nil {
				interval = plain.Decimals(0).Interval(&[2]float64{ends[0] * 1000, ends[1] * 1000})
			}
			t.Add(m.Name, whole(new(m.Slope.Value*1000)), interval, plain.Quantity(m.Intercept, s.unit()))
		}
	}
	return sentences, ifAny(t)
}

func coefficientTable(fit model.Fit) doc.Table {
	t := newTable(fit.Formula, 1, "term", "estimate", "se", "t", "df", "p", "95% profile interval")
	var errors []*float64
	for _, c := range fit.Fixed {
		errors = append(errors, new(c.SE*10))
	}
	d := plain.DecimalsFor(errors...) // two digits of the usual standard error
	for _, c := range fit.Fixed {
		p := plain.Decimals(4).Format(&c.P)
		if c.P == 0 {
			p = "<0.0001" // it underflowed
		}
		t.Add(c.Term, d.Round(&c.Estimate), d.Format(&c.SE), plain.Decimals(1).Round(&c.T), tenths(&c.DF), p, d.Interval(&c.ProfileCI))
	}
	return t
}

func fitFacts(fit model.Fit) string {
	facts := []string{plain.Plural(fit.Rows, "row") + " from " + plain.Plural(fit.Clients, "client") + "."}
	if len(fit.Methods) > 1 {
		facts = append(facts, "Methods are relative to "+fit.Methods[0]+".")
	}
	facts = append(facts, fmt.Sprintf("R²: marginal %s, conditional %s; of velocity alone %s, method %s, acceleration %s. REML criterion %s.",
		share(&fit.R2.Marginal), share(&fit.R2.Conditional), share(fit.R2.Velocity), share(fit.R2.Method), share(fit.R2.Acceleration),
		plain.Decimals(1).Round(&fit.REMLCriterion)))
	if fit.Singular {
		facts = append(facts, "The fit is singular: the clients differ no more than noise would make them.")
	}
	return strings.Join(facts, " ")
}

func share(r2 *float64) string { return plain.Decimals(3).Round(r2) }

func varianceTable(fit model.Fit) doc.Table {
	t := newTable("Variance components", 1, "source", "variance", "sd", "95% profile interval of sd")
	add := func(source string, c model.Component) {
		t.Add(source, plain.Number(&c.Variance), plain.Number(&c.SD), plain.DecimalsFor(&c.SDProfileCI[1]).Interval(&c.SDProfileCI))
	}
	if fit.Client != nil {
		add("client", *fit.Client)
	}
	add("residual", fit.Residual)
	return t
}

func shapeTable(fit model.Fit) doc.Table {
	t := newTable("R² of disparity on four shapes of velocity", 1, "method", "linear", "quadratic", "log", "exponential")
	for _, name := range slices.Sorted(maps.Keys(fit.Shapes)) {
		shapes := fit.Shapes[name]
		t.Add(name, share(shapes.Linear), share(shapes.Quadratic), share(shapes.Log), share(shapes.Exponential))
	}
	return t
}

func clientEffectTable(fit model.Fit) doc.Table {
	t := newTable("Client effects", 1, "client", "added to the intercept")
	for _, name := range firstRows(slices.Sorted(maps.Keys(fit.BLUPs)), &t.Caption) {
		t.Add(name, plain.Number(new(fit.BLUPs[name])))
	}
	return t
}
