package analyze

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/disparity/disparity/analyze/internal/session"
	"github.com/disparity/disparity/analyze/internal/track"
)

// addSeries goes through the tracks once more, for those who want every sample.
func (a *analysis) addSeries(ctx context.Context, r *Result) error {
	if !a.Timelines && a.EachSample == nil {
		return nil
	}
	a.progress.begin("listing samples", int64(len(a.groups)), 1)
	for _, s := range a.sessions {
		timeline := Timeline{Session: s.Name}
		for _, c := range a.clientsOf(s) {
			if err := a.listClient(ctx, c, &timeline); err != nil {
				return err
			}
		}
		if !a.Timelines {
			continue
		}
		for _, entity := range s.Entities() {
			if points := a.points(s.Truths[entity]); len(points) > 0 {
				timeline.Truth = append(timeline.Truth, truthTrack(entity, points))
			}
		}
		timeline.Packets = a.packetSeries(s)
		slices.SortStableFunc(timeline.Corrections, func(p, q Correction) int { return cmp.Compare(p.AtS, q.AtS) })
		r.Timelines = append(r.Timelines, timeline)
	}
	return nil
}

func (a *analysis) listClient(ctx context.Context, c *client, timeline *Timeline) error {
	var shown track.Shown
	for _, g := range c.groups {
		for _, t := range g.tracks {
			if len(t.Disparities) == 0 {
				continue
			}
			shown.Load(&t.Source)
			if a.Timelines {
				timeline.Shown = append(timeline.Shown, g.shownTrack(t.Truth, shown.Frames))
			}
			if err := cmp.Or(ctx.Err(), a.listSamples(g, t.Truth, shown.Frames)); err != nil {
				return err
			}
		}
		a.progress.advance(1)
	}
	timeline.Corrections = append(timeline.Corrections, a.corrections(c)...)
	return nil
}

func (a *analysis) listSamples(g *group, truth *track.Truth, frames []track.Frame) error {
	if a.EachSample == nil {
		return nil
	}
	var sample Sample
	cursor, hosts := truth.Cursor(), g.Hosts()
	for i := range frames {
		f := &frames[i]
		position, ok := cursor.Seek(f.T)
		if !ok {
			continue
		}
		sample = Sample{
			Session: g.Session.Name, Client: g.Name, Entity: truth.Entity, Method: g.method, View: g.view, Pool: g.pool, Host: hosts,
			TimeS: f.T, Shown: f.Array(), Truth: position.Array(), Disparity: f.Minus(position).Length(), Weight: g.weight(),
		}
		sample.Velocity, sample.Acceleration = cursor.Motion()
		if action := truth.InputAt(f.T); action >= 0 {
			sample.Input = g.Session.Actions[action]
		}
		if err := a.EachSample(&sample); err != nil {
			return err
		}
	}
	return nil
}

func newTrack(entity string, n int) Track {
	return Track{Entity: entity, TimeS: make([]float64, n), X: make([]float32, n), Y: make([]float32, n), Z: make([]float32, n)}
}

func (t *Track) set(i int, at float64, position track.Vector, continues bool) {
	t.TimeS[i], t.X[i], t.Y[i], t.Z[i] = at, float32(position.X), float32(position.Y), float32(position.Z)
	if i > 0 && !continues {
		t.Breaks = append(t.Breaks, i)
	}
}

func (g *group) shownTrack(truth *track.Truth, frames []track.Frame) Track {
	t, cursor := newTrack(truth.Entity, len(frames)), truth.Cursor()
	t.Client, t.Method, t.View, t.Disparity = g.Name, g.method, g.view, make([]float32, len(frames))
	for i := range frames {
		f := &frames[i]
		t.set(i, f.T, f.Vector, f.Continues)
		t.Disparity[i] = float32(math.NaN())
		if position, ok := cursor.Seek(f.T); ok {
			t.Disparity[i] = float32(f.Minus(position).Length())
		}
	}
	return t
}

// span returns which of the truth's points lie in the span that is analysed.
func (a *analysis) span(truth *track.Truth) (from, to int) {
	from, _ = slices.BinarySearchFunc(truth.Points, a.from, func(p track.Point, t float64) int { return cmp.Compare(p.T, t) })
	to, found := slices.BinarySearchFunc(truth.Points, a.to, func(p track.Point, t float64) int { return cmp.Compare(p.T, t) })
	if found {
		to++
	}
	return from, to
}

func (a *analysis) points(truth *track.Truth) []track.Point {
	from, to := a.span(truth)
	return truth.Points[from:to]
}

func truthTrack(entity string, points []track.Point) Track {
	t := newTrack(entity, len(points))
	for i := range points {
		t.set(i, points[i].T, points[i].Vector, i > 0 && points[i-1].Continues)
	}
	return t
}

func (a *analysis) packetSeries(s *session.Session) (all []PacketSeries) {
	for _, flow := range a.flows(s) {
		n := len(flow.Packets)
		series := PacketSeries{flow.Client, string(flow.Dir), make([]float64, n), make([]float32, n), make([]bool, n)}
		for i, p := range flow.Packets {
			series.TimeS[i], series.DelayMillis[i], series.Dropped[i] = p.T, max(p.Delay, 0)*1e3, p.Delay < 0
		}
		all = append(all, series)
	}
	return all
}
