package analyze_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/disparity/disparity/analyze"
	"github.com/disparity/disparity/logformat"
)

// mangle changes a few records, or every one from some point on, to values that a reader lets through.
func mangle(random *rand.Rand, lines []logformat.Record) []logformat.Record {
	whole := func() int64 { return (random.Int64N(2e18) - 1e18) >> random.IntN(62) }
	decimal := func() float64 { return random.NormFloat64() * math.Pow10(random.IntN(40)-25) }
	for range random.IntN(8) {
		if len(lines) == 0 {
			break
		}
		from := random.IntN(len(lines))
		to := []int{from + 1, len(lines), min(from+random.IntN(40), len(lines))}[random.IntN(3)]
		if random.IntN(8) == 0 {
			lines = slices.Delete(lines, from*random.IntN(2), to)
			continue
		}
		n, x, kind := whole(), decimal(), logformat.Type(random.IntN(int(logformat.End)+1))
		changes := []func(*logformat.Record){
			func(r *logformat.Record) { r.TimeMicros += n },
			func(r *logformat.Record) { r.TimeMicros = n },
			func(r *logformat.Record) { r.Tick += n },
			func(r *logformat.Record) { r.Tick = whole() },
			func(r *logformat.Record) { r.HasTime, r.HasTick = n%2 == 0, n%2 != 0 },
			func(r *logformat.Record) { r.X, r.Y, r.Z = r.X*x, r.Y*x, r.Z*x },
			func(r *logformat.Record) { r.X = decimal() },
			func(r *logformat.Record) { r.HasVelocity, r.VX, r.HasViewTick, r.ViewTick = true, x, true, decimal() },
			func(r *logformat.Record) { r.OffsetMicros += n },
			func(r *logformat.Record) {
				r.RTTMicros, r.DelayMicros, r.OfTick, r.Distance = whole(), whole(), whole(), x
			},
			func(r *logformat.Record) {
				r.Type, r.Target, r.Hit, r.Client, r.Dir = kind, "e", true, "a", logformat.Down
			},
			own,
		}
		change := changes[random.IntN(len(changes))]
		for i := from; i < to; i++ {
			change(&lines[i])
		}
	}
	return lines
}

// FuzzLogs checks that no records make the analysis panic, or give a figure that is not a number.
func FuzzLogs(f *testing.F) {
	for seed := range uint64(60) {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, seed uint64) {
		random := rand.New(rand.NewPCG(seed, 0))
		var logs []*analyze.Log
		for _, n := range []*node{server(3, wander), viewer("a", 3, path(wander).late(0.1)), proxy(3, "x", logformat.Up, 1, 2)} {
			if random.IntN(3) > 0 {
				n.skewed(100, 50).rtt = int64(random.IntN(5)-1) * 100
			}
			n.header.TickBits, n.header.TickRate = []int{0, 0, 1, 4, 16, 64}[random.IntN(6)], []float64{64, 64, 0, 1e-3, 1e5}[random.IntN(5)]
			logs = append(logs, logOf(t, n.header, mangle(random, n.lines())))
		}
		options := analyze.Options{Workers: 1, Blocks: true, Timelines: true, Join: []analyze.Join{"", "", "time", "tick", "raw"}[random.IntN(5)]}
		r, err := analyze.Logs(t.Context(), logs, options)
		if err != nil {
			return
		}
		encode(t, r)
		for _, g := range r.Groups {
			if g.Samples > g.Logged || g.Samples > 0 && (*g.P50 > *g.P99*(1+1e-9) || *g.P99 > *g.Max*(1+1e-9) || *g.Mean > *g.Max) {
				t.Errorf("got %s", encode(t, g))
			}
		}
	})
}
