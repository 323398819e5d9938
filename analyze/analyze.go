// Package analyze measures how far what each client shows is from what the
// server holds. It aligns the logs' clocks, joins every shown position with the
// server's track, and returns the figures as a value; it never prints.
// docs/analysis.md defines the measures.
//
// The same records give the same result to the last bit, whatever the order of
// the logs and the number of goroutines.
package analyze

import (
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"

	"github.com/disparity/disparity/analyze/internal/align"
	"github.com/disparity/disparity/analyze/internal/session"
	"github.com/disparity/disparity/analyze/internal/store"
	"github.com/disparity/disparity/analyze/internal/track"
	"github.com/disparity/disparity/logformat"
)

// ErrNothingJoined is wrapped by the error for logs that were read and have a
// server, but in which no client's sample could be joined with the server's.
var ErrNothingJoined = errors.New("nothing to measure")

// A Log holds one node's records in memory, at about 10 to 30 bytes a sample.
// It is a logformat.Sink. Once it is written, any number of analyses may read
// it, also at the same time.
type Log struct{ log *store.Log }

// NewLog returns an empty log.
func NewLog(header logformat.Header) *Log { return &Log{store.New(header)} }

// Write adds a record.
func (l *Log) Write(r *logformat.Record) error { return l.log.Write(r) }

// Logs analyses logs that are in memory.
func Logs(ctx context.Context, logs []*Log, options Options) (*Result, error) {
	a, err := newAnalysis(options)
	if err != nil {
		return nil, err
	}
	stored := make([]*store.Log, len(logs))
	for i, l := range logs {
		stored[i] = l.log
	}
	return a.run(ctx, stored)
}

// Files analyses the logs at paths, each a file, a folder or a pattern. Folders
// are searched with their subfolders, hidden ones aside.
func Files(ctx context.Context, paths []string, options Options) (*Result, error) {
	a, err := newAnalysis(options)
	if err != nil {
		return nil, err
	}
	logs, err := a.read(ctx, paths)
	if err != nil {
		return nil, err
	}
	return a.run(ctx, logs)
}

// An analysis is the state of one call.
type analysis struct {
	Options
	from, to float64 // seconds on each session's axis
	settings session.Settings
	remarks  session.Remarks
	progress progress

	unit     string
	sessions []*session.Session
	clients  []*client // that the filters keep
	groups   []*group
	pools    []*pool

	speedScale, accelScale track.Scale
}

func newAnalysis(options Options) (*analysis, error) {
	a := &analysis{Options: options, from: math.Inf(-1), to: math.Inf(1)}
	a.progress.report = options.Progress
	if a.Workers <= 0 {
		a.Workers = runtime.GOMAXPROCS(0)
	}
	if a.MaxEpisodes <= 0 {
		a.MaxEpisodes = 20
	}
	if a.From > 0 {
		a.from = a.From.Seconds()
	}
	if a.To > 0 {
		a.to = a.To.Seconds()
	}
	a.settings = session.Settings{Map: a.Map, TickRate: a.TickRate, Workers: a.Workers}
	if basis := slices.Index(joins[:], a.Join); basis >= 0 {
		a.settings.Force = new(align.Basis(basis))
	}
	switch {
	case a.Join != JoinAuto && a.settings.Force == nil:
		return nil, fmt.Errorf("there is no join %q: use time, tick or raw", a.Join)
	case a.View != "" && a.View != Own && a.View != Remote:
		return nil, fmt.Errorf("there is no view %q: use own or remote", a.View)
	case a.from >= a.to:
		return nil, fmt.Errorf("--from %v is not before --to %v", a.From, a.To)
	case !(a.TickRate >= 0 && a.TickRate <= 1e6):
		return nil, fmt.Errorf("a tick rate of %v a second is impossible", a.TickRate)
	}
	return a, nil
}

var joins = [...]Join{align.ByTime: JoinTime, align.ByTick: JoinTick, align.ByRawTime: JoinRaw}

// prepare sorts the logs into sessions, and lays out those that the filters keep.
func (a *analysis) prepare(ctx context.Context, logs []*store.Log) error {
	a.progress.begin("aligning", 1, 0.2)
	sessions, err := session.Sort(logs, &a.remarks)
	if err != nil {
		return fmt.Errorf("%w%s", err, firstOf(&a.remarks.LeftOut))
	}
	if a.sessions, err = a.chooseSessions(sessions); err != nil {
		return err
	}
	if a.unit, err = session.Unit(a.sessions); err != nil {
		return err
	}
	for _, s := range a.sessions {
		if err := s.Prepare(ctx, a.settings, &a.remarks); err != nil {
			return err
		}
	}
	return nil
}

func (a *analysis) run(ctx context.Context, logs []*store.Log) (*Result, error) {
	if err := a.prepare(ctx, logs); err != nil {
		return nil, err
	}
	if err := a.chooseTracks(); err != nil {
		return nil, err
	}
	if err := a.measure(ctx); err != nil {
		return nil, err
	}
	if err := a.checkClients(); err != nil {
		return nil, err
	}
	if err := a.formPools(); err != nil {
		return nil, err
	}
	r := &Result{Schema: Schema, Unit: a.unit}
	if err := a.addRows(ctx, r); err != nil {
		return nil, err
	}
	if err := a.addModels(ctx, r); err != nil {
		return nil, err
	}
	a.addSessions(r)
	a.addPairs(r)
	a.addFairness(r)
	a.addEvents(r)
	a.addEpisodes(r)
	if err := a.addSeries(ctx, r); err != nil {
		return nil, err
	}
	r.Warnings, r.Notes = a.remarks.Warnings.Lines(), a.remarks.Notes.Lines()
	r.LeftOut, r.Unsound = a.remarks.LeftOut.Lines(), a.remarks.Unsound.Lines()
	r.fillLists()
	a.progress.set("measuring", 1)
	return r, nil
}

// fillLists makes empty lists encode as arrays.
func (r *Result) fillLists() {
	r.Episodes, r.Models, r.Verdicts, r.Effects = list(r.Episodes), list(r.Models), list(r.Verdicts), list(r.Effects)
	r.Methods, r.Breakdowns, r.Fairness, r.Corrections = list(r.Methods), list(r.Breakdowns), list(r.Fairness), list(r.Corrections)
	r.Hits, r.Traffic, r.Links, r.Markers = list(r.Hits), list(r.Traffic), list(r.Links), list(r.Markers)
}

func list[T any](items []T) []T {
	if items == nil {
		return []T{}
	}
	return items
}

// figure returns a number for the result: nil unless it is finite.
func figure(v float64) *float64 {
	if math.IsNaN(v) || math.IsInf(v, 0) {
		return nil
	}
	return &v
}
