package analyze

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/disparity/disparity/analyze/internal/parallel"
	"github.com/disparity/disparity/analyze/internal/session"
	"github.com/disparity/disparity/analyze/model"
)

// usualBaselines are the methods that others are compared with, in order of preference.
var usualBaselines = []string{"lerp", "interpolation", "buffered", "newest", "wait"}

func (g *group) modelTrack(t *shownTrack) model.Track {
	// The same name in two sessions may be on another link, so it is another client.
	return model.Track{Run: g.Session.Name, Client: g.Subject(), Entity: t.Truth.Entity, Method: g.method, Weight: g.frameTime}
}

// A study is the groups that one set of models is fitted to.
type study struct {
	pool    string
	view    View
	groups  []*group
	methods []string

	result *model.Result
	err    error
}

func (a *analysis) planStudies() (studies []*study) {
	views := []View{Remote, Own}
	if a.PoolViews {
		views = []View{Pooled}
	}
	for _, p := range a.pools {
		for _, view := range views {
			s := &study{pool: p.name, view: view}
			for _, row := range p.methodRows() {
				row = slices.DeleteFunc(row, func(g *group) bool { return g.samples == 0 || view != Pooled && g.view != view })
				if len(row) > 0 {
					s.groups, s.methods = append(s.groups, row...), append(s.methods, row[0].method)
				}
			}
			if len(s.groups) > 0 {
				studies = append(studies, s)
			}
		}
	}
	return studies
}

func (s *study) fit(baseline, unit string) {
	var table model.Table
	for _, g := range s.groups {
		// The client's frame time, which weighs its rows, was not known when they were added.
		joined := slices.IndexFunc(g.tracks, func(t *shownTrack) bool { return len(t.Disparities) > 0 })
		table.Merge(&g.table)
		weighed := g.modelTrack(g.tracks[joined])
		weighed.Weight = g.weight()
		table.Series(weighed)
	}
	options := model.Options{Unit: unit}
	for _, name := range append([]string{baseline}, usualBaselines...) {
		if slices.Contains(s.methods, name) {
			options.Baseline = name
			break
		}
	}
	s.result, s.err = model.Analyze(&table, options)
}

func (a *analysis) addModels(ctx context.Context, r *Result) error {
	if a.SkipModels {
		return nil
	}
	studies, methods := a.planStudies(), map[string]bool{}
	for _, s := range studies {
		for _, name := range s.methods {
			methods[name] = true
		}
	}
	if a.Baseline != "" && !methods[a.Baseline] {
		return fmt.Errorf("--baseline %s: no such method was measured; there are %s", a.Baseline, session.Some(slices.Sorted(maps.Keys(methods))))
	}
	err := parallel.Each(ctx, a.Workers, len(studies), func(_ *struct{}, i int) error {
		studies[i].fit(a.Baseline, a.unit)
		return nil
	})
	if err != nil {
		return err
	}
	for _, s := range studies {
		a.addStudy(s, r)
	}
	return nil
}

func plain(text string) string { return strings.ReplaceAll(text, "`", "") }

func (a *analysis) addStudy(s *study, r *Result) {
	subject := string(s.view) + " model"
	if len(a.pools) > 1 {
		subject += " of " + cmp.Or(s.pool, "the logs without labels")
	}
	if s.err != nil {
		a.remarks.Warnings.Add(subject, "not fitted: %v", s.err)
		return
	}
	for _, fit := range s.result.Fits {
		r.Models = append(r.Models, Model{s.pool, s.view, fit})
	}
	r.Effects = append(r.Effects, Effects{s.pool, s.view, s.result.Baseline, s.result.Velocity, s.result.Acceleration, s.result.Methods})
	doubtful := false
	for _, v := range s.result.Verdicts {
		r.Verdicts = append(r.Verdicts, s.verdict(v))
		doubtful = doubtful || !v.Paired
	}
	// What a model had to leave out harms no figure, unless it puts a verdict in doubt.
	for _, text := range s.result.Warnings {
		if doubtful && s.view != Pooled {
			a.remarks.Warnings.Add(subject, "%s", plain(text))
		} else {
			a.remarks.Notes.Add(subject, "%s", plain(text))
		}
	}
}

func (s *study) verdict(v model.Verdict) Verdict {
	verdict := Verdict{
		Pool: s.pool, View: s.view, Method: v.Method, Baseline: v.Against,
		Difference: figure(v.Difference.Value), CI: v.Difference.CI, P: v.P, Text: plain(v.Text),
	}
	switch {
	case v.Outcome == model.Closer:
		verdict.Finding = "closer"
	case v.Outcome == model.Further:
		verdict.Finding = "further"
	case v.Outcome == model.Same:
		verdict.Finding = "same"
	case v.Difference.CI != nil:
		verdict.Finding = "unclear"
	default:
		verdict.Finding = "too-little-evidence"
		verdict.Reason = verdict.Text[strings.LastIndex(verdict.Text, ": ")+1:]
		verdict.Reason = strings.TrimSpace(verdict.Reason)
	}
	if !v.Paired && verdict.Reason == "" {
		verdict.Reason = "the two methods never ran on the same track at the same time"
	}
	return verdict
}
