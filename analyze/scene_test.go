package analyze_test

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/disparity/disparity/analyze"
	"github.com/disparity/disparity/logformat"
)

const (
	tickRate = 64
	epoch    = 1_798_000_000_000_000 // reference time at the start of a scene
)

// A path gives a position at a time, in seconds since the start of a scene.
type path func(t float64) [3]float64

func line(speed float64) path {
	return func(t float64) [3]float64 { return [3]float64{0.6 * speed * t, 1, -0.8 * speed * t} }
}

func circle(radius, speed float64) path {
	return func(t float64) [3]float64 {
		sin, cos := math.Sincos(t * speed / radius)
		return [3]float64{radius * cos, 0, radius * sin}
	}
}

// wander moves at 2 to 9 units a second, and never repeats.
func wander(t float64) [3]float64 {
	return [3]float64{8*math.Sin(0.61*t) + 2*math.Sin(1.73*t+1), 0.1 * math.Sin(t), 7*math.Cos(0.47*t) + 1.5*math.Sin(2.31*t)}
}

// strafe goes to and fro along x at 5 units a second, turning at uneven times.
func strafe(seed uint64) path {
	random := rand.New(rand.NewPCG(seed, 1))
	times, xs := []float64{-20}, []float64{0}
	for way := 5.0; times[len(times)-1] < 200; way = -way {
		span := math.Round((0.3+0.6*random.Float64())*tickRate) / tickRate
		times, xs = append(times, times[len(times)-1]+span), append(xs, xs[len(xs)-1]+way*span)
	}
	return func(t float64) [3]float64 {
		i, _ := slices.BinarySearch(times, t)
		return [3]float64{xs[i-1] + (xs[i]-xs[i-1])*(t-times[i-1])/(times[i]-times[i-1]), 0, 3}
	}
}

func (p path) late(lag float64) path { return func(t float64) [3]float64 { return p(t - lag) } }

// plus adds an error along z.
func (p path) plus(offset func(t float64) float64) path {
	return func(t float64) [3]float64 {
		position := p(t)
		position[2] += offset(t)
		return position
	}
}

// held shows p as it was at the start of each interval.
func (p path) held(interval float64) path {
	return func(t float64) [3]float64 { return p(math.Floor(t/interval+1e-9) * interval) }
}

func during(from, to, value float64) func(float64) float64 {
	return func(t float64) float64 {
		if t >= from && t < to {
			return value
		}
		return 0
	}
}

// A node writes one synthetic log. Its times are reference time until it is given a clock.
type node struct {
	header  logformat.Header
	records []logformat.Record // their TimeMicros count from the start of the scene
	clock   func(micros int64) int64
	rtt     int64
}

func newNode(name string, role logformat.Role) *node {
	return &node{header: logformat.Header{Session: "s", Node: name, Role: role, Unit: "m", TickRate: tickRate, ReferenceClock: true}}
}

func server(seconds float64, p path) *node {
	return newNode("server", logformat.RoleServer).track("e", "", 0, seconds, tickRate, p)
}

func client(name string) *node { return newNode(name, logformat.RoleClient) }

// viewer is a client that shows entity e by method m at 64 frames a second, from 1 s on.
func viewer(name string, seconds float64, p path) *node {
	return client(name).track("e", "m", 1, seconds, tickRate, p)
}

func (n *node) at(t float64, r logformat.Record) *node {
	r.HasTime, r.TimeMicros = true, int64(math.Round(t*1e6))
	r.HasTick, r.Tick = true, int64(math.Floor(t*tickRate+1e-6))
	n.records = append(n.records, r)
	return n
}

func (n *node) track(entity, method string, from, to, rate float64, p path) *node {
	for i := 0; from+float64(i)/rate <= to+1e-9; i++ {
		t := from + float64(i)/rate
		position := p(math.Round(t*1e6) / 1e6)
		n.at(t, logformat.Record{Entity: entity, Method: method, X: position[0], Y: position[1], Z: position[2]})
	}
	return n
}

// skewed gives the node a clock of its own, and sync records twice a second.
func (n *node) skewed(offsetSeconds, ppm float64) *node {
	return n.clocked(func(micros int64) int64 {
		return int64(offsetSeconds*1e6) + micros + int64(math.Round(float64(micros)*ppm/1e6))
	})
}

func (n *node) clocked(clock func(micros int64) int64) *node {
	n.header.ReferenceClock, n.clock, n.rtt = false, clock, 300
	return n
}

// unsynced gives the node a clock of its own, and no sync records.
func (n *node) unsynced(offsetSeconds float64) *node {
	n.skewed(offsetSeconds, 0).rtt = -1
	return n
}

func (n *node) labelled(pairs ...string) *node {
	n.header.Labels = map[string]string{}
	for pair := range slices.Chunk(pairs, 2) {
		n.header.Labels[pair[0]] = pair[1]
	}
	return n
}

func (n *node) in(session string) *node {
	n.header.Session = session
	return n
}

func (n *node) edit(change func(*logformat.Record)) *node {
	for i := range n.records {
		change(&n.records[i])
	}
	return n
}

// without drops the samples of a span.
func (n *node) without(from, to float64) *node {
	n.records = slices.DeleteFunc(n.records, func(r logformat.Record) bool {
		return r.Type == logformat.Sample && float64(r.TimeMicros) > from*1e6 && float64(r.TimeMicros) < to*1e6
	})
	return n
}

func noTime(r *logformat.Record) { r.HasTime = false }
func noTick(r *logformat.Record) { r.HasTick = false }
func own(r *logformat.Record)    { r.Own = true }

// lines returns the records as the node would log them.
func (n *node) lines() (lines []logformat.Record) {
	records := slices.Clone(n.records)
	slices.SortStableFunc(records, func(a, b logformat.Record) int { return int(a.TimeMicros - b.TimeMicros) })
	nextSync := int64(0)
	for _, r := range records {
		for ; n.clock != nil && n.rtt >= 0 && nextSync <= r.TimeMicros; nextSync += 500_000 {
			local := n.clock(nextSync)
			lines = append(lines, logformat.Record{Type: logformat.Sync, HasTime: true, TimeMicros: local, OffsetMicros: epoch + nextSync - local, RTTMicros: n.rtt})
		}
		if n.clock == nil {
			r.TimeMicros += epoch
		} else {
			r.TimeMicros = n.clock(r.TimeMicros)
		}
		lines = append(lines, r)
	}
	return lines
}

func pour(t testing.TB, sink logformat.Sink, lines []logformat.Record) {
	t.Helper()
	for i := range lines {
		if err := sink.Write(&lines[i]); err != nil {
			t.Fatal(err)
		}
	}
}

func logOf(t testing.TB, header logformat.Header, lines []logformat.Record) *analyze.Log {
	t.Helper()
	log := analyze.NewLog(header)
	pour(t, log, lines)
	return log
}

func (n *node) save(t testing.TB, dir, name string) string {
	t.Helper()
	file := filepath.Join(dir, name)
	w, err := logformat.Create(file, n.header)
	if err != nil {
		t.Fatal(err)
	}
	pour(t, w, n.lines())
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return file
}

func try(t testing.TB, options analyze.Options, nodes ...*node) (*analyze.Result, error) {
	t.Helper()
	var logs []*analyze.Log
	for _, n := range nodes {
		logs = append(logs, logOf(t, n.header, n.lines()))
	}
	return analyze.Logs(t.Context(), logs, options)
}

func runWith(t testing.TB, options analyze.Options, nodes ...*node) *analyze.Result {
	t.Helper()
	result, err := try(t, options, nodes...)
	if err != nil {
		t.Fatal(err)
	}
	encode(t, result) // which fails on NaN
	return result
}

func run(t testing.TB, nodes ...*node) *analyze.Result {
	t.Helper()
	return runWith(t, analyze.Options{}, nodes...)
}

func encode(t testing.TB, value any) string {
	t.Helper()
	text, err := json.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func near(t testing.TB, what string, got *float64, want, tolerance float64) {
	t.Helper()
	if got == nil {
		t.Errorf("%s is unknown, want %g", what, want)
	} else if !(math.Abs(*got-want) <= tolerance) {
		t.Errorf("%s = %.9g, want %.9g ± %.2g", what, *got, want, tolerance)
	}
}

func unknown(t testing.TB, what string, got *float64) {
	t.Helper()
	if got != nil {
		t.Errorf("%s = %g, want it unknown", what, *got)
	}
}

// says checks that one of the lines holds all the parts.
func says(t testing.TB, lines []string, parts ...string) {
	t.Helper()
	for _, line := range lines {
		if !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(line, part) }) {
			return
		}
	}
	t.Errorf("no line says %q among %q", parts, lines)
}

func refuses(t testing.TB, err error, parts ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("no error, want one that says %q", parts)
	}
	says(t, []string{err.Error()}, parts...)
}

func quiet(t testing.TB, r *analyze.Result) {
	t.Helper()
	if len(r.Warnings) > 0 {
		t.Errorf("warnings: %q", r.Warnings)
	}
}
