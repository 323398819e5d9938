package analyze

import (
	"context"
	"fmt"

	"github.com/disparity/disparity/analyze/internal/session"
	"github.com/disparity/disparity/analyze/internal/track"
)

// A Recording is what one server saw, put in order as an analysis does it. Times
// are seconds since the server's first sample.
type Recording struct {
	Session, Unit   string
	Labels          map[string]string
	TickRate        float64 // 0 if the log neither states one nor has ticks
	Truth           []Movement
	Packets         []PacketSeries // if a proxy's log came with it
	Warnings, Notes []string
}

// A Movement is the server's track of one entity.
type Movement struct {
	Entity   string
	TimeS    []float64
	Position [][3]float64
	Velocity [][3]float64 // nil unless every sample logs it; never derived
	Breaks   []int        // the samples that do not continue from the one before
}

// ReadRecording reads one session's server log, and any proxy's, from paths as
// Files does. Of the options, those count that say which logs, entities and span to read.
func ReadRecording(ctx context.Context, paths []string, options Options) (*Recording, error) {
	a, err := newAnalysis(options)
	if err != nil {
		return nil, err
	}
	logs, err := a.read(ctx, paths)
	if err != nil {
		return nil, err
	}
	a.settings.KeepVelocity = true
	if err := a.prepare(ctx, logs); err != nil {
		return nil, err
	}
	if len(a.sessions) > 1 {
		var names []string
		for _, s := range a.sessions {
			names = append(names, s.Name)
		}
		return nil, fmt.Errorf("the logs hold %d sessions (%s): choose one with --session", len(names), session.Some(names))
	}
	s := a.sessions[0]
	r := &Recording{Session: s.Name, Unit: a.unit, Labels: cloneLabels(s.Server.Header.Labels), TickRate: s.Axis.Rate, Packets: a.packetSeries(s)}
	if r.TickRate == 0 {
		r.TickRate = s.Server.Header.TickRate
	}
	entities := newFilter("entity", a.Entities)
	for _, entity := range s.Entities() {
		if from, to := a.span(s.Truths[entity]); entities.keeps(entity) && from < to {
			r.Truth = append(r.Truth, movement(s.Truths[entity], from, to))
		}
	}
	if err := entities.check(&a.remarks); err != nil {
		return nil, err
	}
	if len(r.Truth) == 0 {
		return nil, fmt.Errorf("no sample lies between --from and --to: the server's log lasts %s", session.Seconds(s.Axis.Duration))
	}
	r.Warnings, r.Notes = a.remarks.Warnings.Lines(), a.remarks.Notes.Lines()
	return r, nil
}

func movement(truth *track.Truth, from, to int) Movement {
	m := Movement{Entity: truth.Entity, TimeS: make([]float64, to-from), Position: make([][3]float64, to-from)}
	for i := from; i < to; i++ {
		m.TimeS[i-from], m.Position[i-from] = truth.Points[i].T, truth.Points[i].Array()
		if truth.Logged != nil {
			m.Velocity = append(m.Velocity, truth.Logged[i].Array())
		}
		if i > from && !truth.Points[i-1].Continues {
			m.Breaks = append(m.Breaks, i-from)
		}
	}
	return m
}
