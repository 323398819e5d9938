// Package whatif replays the movement in any game's server log through a network
// and every remote method, and says which settings serve it best.
package whatif

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"runtime"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/disparity/disparity/analyze"
	"github.com/disparity/disparity/cmd/internal/netcode"
	"github.com/disparity/disparity/probe"
	"github.com/disparity/disparity/proxy/impair"
	"github.com/disparity/disparity/proxy/scenario"
)

const (
	usualSnapshotRate = 20 // Hz
	sparseRate        = 15 // Hz; a log below it was probably thinned
	// trialSamples bounds the memory of one trial of the sweep, unless a single method logs more.
	trialSamples = 1_000_000
	// maxSamples is for all the methods at their defaults, which are analysed at once: about 4 GB.
	maxSamples = 80_000_000
)

// A Config says what to replay through.
type Config struct {
	// Link is the network. Nil replays the recording's packets instead.
	Link *impair.Link
	Seed uint64

	FrameRate    float64 // Hz
	SnapshotRate float64 // Hz, for the methods at their defaults; 0 is the whole number of ticks nearest to 20 Hz
	Limits       Limits

	// Analysis shapes the analysis of the methods at their defaults.
	Analysis analyze.Options
	// Progress, if not nil, hears how much is done, from 0 to 1, from any goroutine.
	Progress func(done float64)
}

// A Result is the analysis of every remote method at its defaults, and the sweep.
type Result struct {
	*analyze.Result
	Network        string         `json:"network"`
	SnapshotRate   float64        `json:"snapshot_rate"` // of Methods
	Sweep          []Setting      `json:"sweep"`         // the lowest mean first
	Recommendation Recommendation `json:"recommendation"`
	Assumptions    []string       `json:"assumptions"`

	limits Limits
}

// A Setting is one method with its parameters, at one snapshot rate.
type Setting struct {
	Method       string  `json:"method"`
	SnapshotRate float64 `json:"snapshot_rate"`
	Bytes        float64 `json:"bytes_per_entity_s"`
	analyze.Measures
	// Unbeaten says that no other setting is as good in error, smoothness and bytes, and better in one.
	Unbeaten bool `json:"unbeaten"`
}

// Run replays a recording.
func Run(ctx context.Context, recording *analyze.Recording, c Config) (*Result, error) {
	r, network, err := newReplayer(recording, c)
	if err != nil {
		return nil, err
	}
	every, err := r.motion.snapshotEvery(c.SnapshotRate)
	if err != nil {
		return nil, err
	}
	defaults, variants := candidates()
	if samples := r.samplesPerMethod() * len(defaults); samples > maxSamples {
		return nil, fmt.Errorf("the replay would make %d million samples at once, and the limit is %d million: pick a part of the log with --from, --to or --entity",
			samples/1e6, maxSamples/int(1e6))
	}

	result := &Result{Network: network, SnapshotRate: r.motion.rateOf(every), Assumptions: r.assumptions(c), limits: c.Limits}
	if result.Result, err = r.run(ctx, trial{every, defaults}, c.Analysis); err != nil {
		return nil, err
	}
	if c.Link != nil {
		result.Fairness = []analyze.Fairness{} // viewers on one link differ by luck alone
	}
	result.Warnings = append(slices.Clone(recording.Warnings), result.Warnings...)
	if rate := r.motion.rateOf(1); c.SnapshotRate == 0 && rate < sparseRate {
		result.Warnings = append(result.Warnings, fmt.Sprintf(
			"the log has only %g samples a second, so no more snapshots than that could be tried: log every tick, or give --snapshot-rate %[1]g if the game sends no more", rate))
	}
	result.Notes = append(slices.Clone(recording.Notes), result.Notes...)
	if result.Sweep, err = r.sweep(ctx, every, variants, c.Progress); err != nil {
		return nil, err
	}
	result.recommend()
	return result, nil
}

func newReplayer(recording *analyze.Recording, c Config) (r *replayer, network string, err error) {
	m := newMotion(recording)
	switch {
	case m == nil || m.axes == 0:
		return nil, "", errors.New("nothing moves in the server's log, so every method is perfect: give a log, or a part of one, with movement in it")
	case c.Link == nil && len(recording.Packets) == 0:
		return nil, "", errors.New("no network is given: add --preset wifi-bad, or flags such as --rtt 80ms, or --packets with a proxy's log")
	}
	r = &replayer{motion: m}
	if c.Link != nil {
		r.viewers, network = modelledViewers(m, *c.Link, c.Seed), scenario.Describe(*c.Link)
	} else if r.viewers, network = loggedViewers(m, recording.Packets), "as logged"; len(r.viewers) == 0 {
		return nil, "", errors.New("the proxy's log has no second of packets to a client while the server logged: check that both are of one run and synced")
	}
	setFrames(r.viewers, c.FrameRate)
	if !slices.ContainsFunc(r.viewers, func(v viewer) bool { return v.hears(m) }) {
		return nil, "", fmt.Errorf("no snapshot of %d bytes gets through the network %s before the log ends: give a better one", m.snapshotSize(0), network)
	}

	labels := map[string]string{}
	maps.Copy(labels, recording.Labels)
	labels["network"] = network
	r.header = probe.Header{Session: recording.Session, Unit: recording.Unit, Labels: labels, ReferenceClock: true}
	r.truth, err = r.record("server", probe.Server, r.logTruth)
	return r, network, err
}

func (m *motion) rateOf(every int) float64 {
	return math.Round(10/(float64(every)*m.step.Seconds())) / 10
}

func (m *motion) snapshotEvery(rate float64) (int, error) {
	if rate > 1.05*m.rateOf(1) {
		return 0, fmt.Errorf("--snapshot-rate %g is above the %g samples a second of the server's log: give a lower one", rate, m.rateOf(1))
	}
	if rate == 0 {
		rate = usualSnapshotRate
	}
	return max(1, int(math.Round(m.rateOf(1)/rate))), nil
}

func (r *replayer) samplesPerMethod() int {
	first, last := r.motion.span()
	var frames time.Duration
	for _, v := range r.viewers {
		frames += (v.to - v.from) / v.frame
	}
	return max(1, int(float64(frames)*float64(r.motion.presence)/float64(max(last-first, r.motion.step))))
}

// candidates returns every remote method at its defaults, and the settings to
// sweep: those, and each parameter varied alone.
func candidates() (defaults, variants []netcode.Spec) {
	for _, m := range netcode.Methods() {
		if m.Kind() != netcode.KindRemote {
			continue
		}
		defaults = append(defaults, m.Defaults())
		if m.Name == "contract" { // a log holds no contracts, so it would only repeat reckon
			continue
		}
		variants = append(variants, m.Defaults())
		for _, p := range m.Params {
			for _, value := range p.Sweep {
				spec, err := netcode.Parse(m.Name + ":" + p.Name + "=" + value)
				if err != nil {
					panic(err) // the registry is at odds with itself
				}
				if !spec.Same(m.Defaults()) {
					variants = append(variants, spec)
				}
			}
		}
	}
	return defaults, variants
}

// sweep measures each variant at snapshot rates from three times to half the usual.
func (r *replayer) sweep(ctx context.Context, usual int, variants []netcode.Spec, progress func(float64)) ([]Setting, error) {
	var trials []trial
	for _, every := range slices.Compact([]int{max(1, usual/3), max(1, 2*usual/3), usual, 2 * usual}) {
		for specs := range slices.Chunk(variants, max(1, trialSamples/r.samplesPerMethod())) {
			trials = append(trials, trial{every, specs})
		}
	}

	settings := make([][]Setting, len(trials))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, t := range trials {
		group.Go(func() (err error) {
			if err = ctx.Err(); err == nil {
				settings[i], err = r.measure(ctx, t)
			}
			return err
		})
		if progress != nil {
			progress(float64(i) / float64(len(trials)))
		}
	}
	err := group.Wait()
	return slices.Concat(settings...), err
}

func (r *replayer) measure(ctx context.Context, t trial) ([]Setting, error) {
	result, err := r.run(ctx, t, analyze.Options{Workers: 1, SkipModels: true, SkipEpisodes: true, SkipBreakdowns: true})
	if err != nil {
		return nil, err
	}
	var settings []Setting
	for _, spec := range t.specs {
		i := slices.IndexFunc(result.Methods, func(row analyze.Row) bool { return row.Method == spec.String() && row.Mean != nil })
		if i < 0 {
			continue // nothing of this size got through the link
		}
		rate := r.motion.rateOf(t.every)
		settings = append(settings, Setting{
			Method: spec.String(), SnapshotRate: rate, Measures: result.Methods[i].Measures,
			Bytes: math.Round(rate * float64(r.motion.entitySize(spec.Method().Derivatives))),
		})
	}
	return settings, nil
}

// assumptions says what the log could not tell.
func (r *replayer) assumptions(c Config) []string {
	m := r.motion
	all := []string{
		"The player's own entity is left out: predicting it needs the game's movement code and inputs.",
		"The movement is replayed as logged, although players would have moved differently on another network.",
		fmt.Sprintf("Clients draw %g frames a second, and every snapshot carries every entity: %d bytes each for a position, %d with velocity, %d with acceleration. Headers are not counted.",
			c.FrameRate, m.entitySize(0), m.entitySize(1), m.entitySize(2)),
		"A log holds no paths, so contract does what reckon does.",
	}
	if m.derived {
		all = append(all, "The log lacks velocities, so they are derived from earlier samples. A game that sends its true ones predicts a little better.")
	}
	if slices.ContainsFunc(m.entities, func(e entity) bool { return e.teleports() }) {
		all = append(all, "After a teleport an entity is drawn at its old place until the method gets to the new one. That distance counts, and can outweigh the rest of the mean: compare p95 too.")
	}
	if c.Link == nil {
		all = append(all, "Each snapshot meets the fate of the logged packet nearest in time, whatever its size.")
	}
	return all
}
