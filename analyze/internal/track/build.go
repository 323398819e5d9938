package track

import (
	"cmp"
	"math"
	"slices"
	"sort"

	"github.com/disparity/disparity/analyze/internal/align"
	"github.com/disparity/disparity/analyze/internal/store"
)

// teleportRatio is how many times faster than those around it a step must be to count as a teleport.
const teleportRatio = 8

// Breaks are the instants at which records say that a track does not continue.
type Breaks struct {
	Starts []float64 // spawns and teleports: the sample at this instant is the first of a new stretch
	Stops  []float64 // despawns: it is the last of the old one
}

// A serverSample is a sample of the truth as it was logged.
type serverSample struct {
	t, line  float64
	position Vector
	velocity Vector // X is NaN if none was logged
}

// A Builder makes truths, and keeps its working memory between them.
type Builder struct {
	KeepLogged bool // fills Truth.Logged

	batch   store.Batch
	samples []serverSample
	clock   []float64 // each sample's time as the simulation counts it
	speeds  []float64
}

// Build makes the truth from one of the server's tracks.
func (b *Builder) Build(source *store.Track, base align.Timebase, breaks Breaks) *Truth {
	t := &Truth{Entity: source.Entity}
	b.load(t, source, &base)
	b.supersede(t)
	t.Points = make([]Point, len(b.samples))
	if len(t.Points) == 0 {
		return t
	}
	for i := range b.samples {
		s, p := &b.samples[i], &t.Points[i]
		p.T, p.Vector, p.Continues = s.t, s.position, i+1 < len(b.samples) && b.samples[i+1].t-s.t <= MaxGap+sameInstant
	}
	if span := t.Points[len(t.Points)-1].T - t.Points[0].T; span > 0 {
		t.rate = float64(len(t.Points)-1) / span
	}
	b.layClock(t, &base)
	t.applyBreaks(breaks)
	b.guessTeleports(t)
	slices.Sort(t.Jumps)
	if b.KeepLogged && !slices.ContainsFunc(b.samples, func(s serverSample) bool { return math.IsNaN(s.velocity.X) }) {
		for i := range b.samples {
			t.Logged = append(t.Logged, b.samples[i].velocity)
		}
	}
	b.derive(t, source.HasVelocity)
	b.summarise(t)
	return t
}

func (b *Builder) load(t *Truth, source *store.Track, base *align.Timebase) {
	samples, batch := slices.Grow(b.samples[:0], source.Len())[:source.Len()], &b.batch
	var instants [len(batch.X)]float64
	kept, ordered := 0, true
	for n := range source.Batches() {
		source.Load(n, batch)
		base.Instants(batch, instants[:])
		for i, at := range instants[:batch.Len] {
			if !(at >= -MaxGap && at <= base.Axis.Duration+MaxGap) {
				continue
			}
			s := &samples[kept]
			s.t, s.line = at, base.Line(base.Node.Frames[batch.Frame[i]].Tick)
			s.position, s.velocity = Vector{batch.X[i], batch.Y[i], batch.Z[i]}, Vector{batch.Extra[0][i], batch.Extra[1][i], batch.Extra[2][i]}
			if before := &samples[max(kept-1, 0)]; s.t < before.t || s.t == before.t && s.line < before.line {
				ordered, t.Rewound = false, t.Rewound || s.t < before.t-2*MaxGap
			}
			kept++
		}
	}
	b.samples = samples[:kept]
	if !ordered {
		slices.SortStableFunc(b.samples, func(p, q serverSample) int { return cmp.Or(cmp.Compare(p.t, q.t), cmp.Compare(p.line, q.line)) })
	}
}

// supersede lets the last word on an instant stand, and on a tick too, as after
// a rollback. A server that logs most ticks more than once is logging frames.
func (b *Builder) supersede(t *Truth) {
	const reach = 256
	repeats := 0
	for i := 1; i < len(b.samples); i++ {
		if b.samples[i].line == b.samples[i-1].line {
			repeats++
		}
	}
	byTick := repeats < len(b.samples)/5
	kept := b.samples[:min(len(b.samples), 1)]
	for i := 1; i < len(b.samples); i++ {
		s, old := &b.samples[i], len(kept)-1
		if byTick && s.line <= kept[old].line {
			for old > max(len(kept)-reach, 0) && kept[old].line > s.line {
				old--
			}
			if kept[old].line != s.line {
				old = len(kept) - 1
			}
		}
		if catchingUp := s.line > kept[old].line; catchingUp || s.t != kept[old].t && (!byTick || s.line != kept[old].line) {
			if kept = kept[:len(kept)+1]; len(kept) <= i {
				kept[len(kept)-1] = *s
			}
			continue
		}
		if s.position != kept[old].position {
			t.Replaced++
		}
		kept[old].position, kept[old].velocity = s.position, s.velocity
	}
	for i := len(kept) - 2; i >= 0; i-- {
		if latest := kept[i+1].t - align.Nudge; kept[i].t > latest {
			kept[i].t = latest
		}
	}
	b.samples = kept
}

// layClock chooses the times that velocity is derived from. Ticks run unevenly
// but each simulates the same time, so they are the better clock.
func (b *Builder) layClock(t *Truth, base *align.Timebase) {
	rising, onBeat := base.Axis.HasTicks(), true
	for i := range b.samples {
		s := &b.samples[i]
		rising = rising && (i == 0 || s.line > b.samples[i-1].line)
		onBeat = onBeat && !(math.Abs(base.AtLine(s.line)-s.t) > align.Nudge/10)
	}
	b.clock = slices.Grow(b.clock[:0], len(b.samples))
	t.ticks.Rate = base.Axis.Ticks.Rate
	for i := range b.samples {
		s := &b.samples[i]
		if rising {
			b.clock = append(b.clock, s.line/base.Axis.Rate)
		} else {
			b.clock = append(b.clock, s.t)
		}
		if !onBeat && !math.IsNaN(s.line) {
			t.ticks.Add(s.line, s.t)
		}
	}
}

func (t *Truth) stepLength(i int) float64 {
	if i < 0 || i+1 >= len(t.Points) {
		return 0
	}
	return t.Points[i+1].Minus(t.Points[i].Vector).Length()
}

func (t *Truth) applyBreaks(breaks Breaks) {
	points := t.Points
	for _, at := range breaks.Stops {
		if i := sort.Search(len(points), func(i int) bool { return points[i].T > at+sameInstant }) - 1; i >= 0 {
			points[i].Continues = false
		}
	}
	for _, at := range breaks.Starts {
		i := sort.Search(len(points), func(i int) bool { return points[i].T >= at-sameInstant }) - 1
		// The record may be stamped just before or just after the sample that jumped.
		if here := t.stepLength(i); i >= 0 && i+1 < len(points) {
			quarter := (points[i+1].T - points[i].T) / 4
			if at-points[i].T < quarter && t.stepLength(i-1) > 2*here {
				i--
			} else if points[i+1].T-at < quarter && t.stepLength(i+1) > 2*here && i+2 < len(points) && t.stepLength(i+1) > 2*t.stepLength(i+2) {
				i++
			}
		}
		if i >= 0 && i+1 < len(points) {
			points[i].Continues = false
			t.Jumps = append(t.Jumps, points[i+1].T)
		}
	}
}

// guessTeleports breaks the track at steps far faster than their neighbours and
// than the entity's usual movement.
func (b *Builder) guessTeleports(t *Truth) {
	points := t.Points
	b.speeds = slices.Grow(b.speeds[:0], len(points))[:len(points)]
	interval, moving := (b.clock[len(points)-1]-b.clock[0])/float64(len(points)), 0
	for i := range points {
		if b.speeds[i] = 0; points[i].Continues {
			b.speeds[i] = t.stepLength(i) / max(b.clock[i+1]-b.clock[i], min(interval, MaxGap/10))
		}
		if b.speeds[i] > 0 {
			moving++
		}
	}
	usual := math.NaN()
	for i, speed := range b.speeds {
		if speed <= teleportRatio*b.speeds[min(i+1, len(points)-1)] || i > 0 && speed <= teleportRatio*b.speeds[i-1] || len(points) < 4 {
			continue
		}
		if math.IsNaN(usual) {
			// An entity that has only ever jumped has no usual movement.
			if usual = 0; moving >= 5 {
				usual = rank(slices.DeleteFunc(slices.Clone(b.speeds), func(v float64) bool { return v == 0 }), 0.75)
			}
		}
		if speed > teleportRatio*usual {
			points[i].Continues = false
			t.Jumps = append(t.Jumps, points[i+1].T)
			t.Guessed++
		}
	}
}

// rank returns about the value at a share of the way up, and reorders values.
func rank(values []float64, share float64) float64 {
	const most = 512
	if len(values) == 0 {
		return 0
	}
	if len(values) > most {
		chosen := make([]float64, most)
		for n := range chosen {
			chosen[n] = values[spread(n, len(values))]
		}
		values = chosen
	}
	slices.Sort(values)
	return values[int(share*float64(len(values)-1)+0.5)]
}

// around returns the points to take a difference over at point i: its
// neighbours, or further ones if those are too close in time to be trusted.
func (b *Builder) around(points []Point, i int) (from, to int, perSecond float64) {
	const least, reach = 0.006, 16
	from, to = i, i
	for from > max(i-reach, 0) && points[from-1].Continues && b.clock[i]-b.clock[from] < least {
		from--
	}
	for to < i+reach && points[to].Continues && b.clock[to]-b.clock[i] < least {
		to++
	}
	if span := b.clock[to] - b.clock[from]; span > 1e-7 {
		return from, to, 1 / span
	}
	return i, i, 0
}

// derive works out velocity, speed and acceleration by central differences.
func (b *Builder) derive(t *Truth, logged bool) {
	points := t.Points
	var derivedSum, loggedSum float64
	for i := range points {
		from, to, perSecond := b.around(points, i)
		v := points[to].Minus(points[from].Vector).Times(perSecond)
		points[i].velocity[0], points[i].velocity[1], points[i].velocity[2] = float32(v.X), float32(v.Y), float32(v.Z)
		if s := &b.samples[i]; !logged || math.IsNaN(s.velocity.X) {
			s.velocity = v
		} else {
			derivedSum, loggedSum = derivedSum+v.Length(), loggedSum+s.velocity.Length()
		}
	}
	// An entity that pushes against a wall logs more speed than it has, so only gross misfits count.
	t.WrongVelocity = len(points) > 20 && derivedSum > 0 && (derivedSum > 4*loggedSum || loggedSum > 20*derivedSum)
	if t.WrongVelocity {
		t.Logged = nil
		for i := range points {
			b.samples[i].velocity = points[i].direction()
		}
	}
	for i := range points {
		from, to, perSecond := b.around(points, i)
		points[i].speed = float32(b.samples[i].velocity.Length())
		points[i].accel = float32(b.samples[to].velocity.Minus(b.samples[from].velocity).Length() * perSecond)
	}
}

func (b *Builder) summarise(t *Truth) {
	var top float32
	for i := range t.Points {
		top = max(top, t.Points[i].speed)
	}
	collect := func(of func(*Point) float32) []float64 {
		b.speeds = b.speeds[:0]
		for i := range t.Points {
			if p := &t.Points[i]; p.speed > top/1000 {
				b.speeds = append(b.speeds, float64(of(p)))
			}
		}
		return b.speeds
	}
	speeds := collect(func(p *Point) float32 { return p.speed })
	t.Typical, t.Top = rank(speeds, 0.5), rank(speeds, 0.99)
	t.TopAccel = rank(collect(func(p *Point) float32 { return p.accel }), 0.99)
}
