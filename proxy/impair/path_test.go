package impair

import (
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"
)

const ms = time.Millisecond

type outcome struct {
	Fate
	sent time.Duration
}

func (o outcome) delayMS() float64 { return float64(o.At-o.sent) / float64(ms) }

func newPath(s Settings) *Path { return NewPath(Symmetric(s), 1, "alice", Up) }

// play sends n packets of 100 bytes, gap apart.
func play(p *Path, n int, gap time.Duration) []outcome {
	all := make([]outcome, n)
	for i := range all {
		now := time.Duration(i) * gap
		all[i] = outcome{p.Send(now, 100), now}
	}
	return all
}

func share(all []outcome, is func(outcome) bool) float64 {
	n := 0
	for _, o := range all {
		if is(o) {
			n++
		}
	}
	return float64(n) / float64(len(all))
}

func dropped(o outcome) bool { return o.Drop != "" }

func overtaken(all []outcome) float64 {
	n, soonest := 0, time.Duration(math.MaxInt64)
	for _, o := range slices.Backward(all) {
		if o.At > soonest {
			n++
		}
		soonest = min(soonest, o.At)
	}
	return float64(n) / float64(len(all))
}

func near(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if math.IsNaN(got) || math.Abs(got-want) > tolerance {
		t.Errorf("%s is %.5g, want %.5g ± %.2g", what, got, want, tolerance)
	}
}

func mustTrace(t testing.TB, text string) *Trace {
	t.Helper()
	trace, err := ReadTrace("test", strings.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	return trace
}

var everything = Settings{
	Delay: 40 * ms, Jitter: 10 * ms, JitterShape: Pareto, JitterCorrelation: 50 * ms, Loss: 0.05, LossBurst: 3,
	Duplicate: 0.02, Corrupt: 0.02, Reorder: 0.02, MTU: 1500, Rate: 1e6,
	Stall: Schedule{Length: 100 * ms, Every: time.Second}, Outage: Schedule{Length: 50 * ms, Every: 3 * time.Second},
	Spell: Schedule{Length: 300 * ms, Every: 2 * time.Second}, SpellDelay: 20 * ms, SpellLoss: 0.2,
}

func TestEachDirectionHasItsOwnDelay(t *testing.T) {
	link := Link{Up: Settings{Delay: 30 * ms}, Down: Settings{Delay: 70 * ms}}
	for dir, want := range map[Direction]time.Duration{Up: 35 * ms, Down: 75 * ms} {
		if got := NewPath(link, 0, "", dir).Send(5*ms, 10); got != (Fate{At: want}) {
			t.Errorf("%v: got %+v, want it at %v", dir, got, want)
		}
	}
}

func TestFateDependsOnSeedClientAndDirection(t *testing.T) {
	run := func(seed uint64, client string, dir Direction) []outcome {
		return play(NewPath(Symmetric(Settings{Loss: 0.5}), seed, client, dir), 10_000, ms)
	}
	base := run(1, "alice", Up)
	if !slices.Equal(base, run(1, "alice", Up)) {
		t.Error("the same inputs gave other fates")
	}
	for name, other := range map[string][]outcome{"seed": run(0, "alice", Up), "client": run(1, "alicf", Up), "direction": run(1, "alice", Down)} {
		near(t, "agreement with another "+name, share(other, func(o outcome) bool { return o == base[o.sent/ms] }), 0.5, 0.02)
	}
}

func TestImpairmentsDoNotDisturbEachOther(t *testing.T) {
	jitter := Settings{Delay: 50 * ms, Jitter: 20 * ms, JitterReorders: true}
	both := jitter
	both.Loss, both.Duplicate = 0.3, 0.3
	alone, lossy := play(newPath(jitter), 1000, ms), play(newPath(Settings{Loss: 0.3}), 1000, ms)
	for i, o := range play(newPath(both), 1000, ms) {
		if o.Drop != lossy[i].Drop || !dropped(o) && o.At != alone[i].At {
			t.Fatalf("packet %d: %+v together, but %+v and %+v apart", i, o, alone[i], lossy[i])
		}
	}
}

func TestDuplicateDrawsItsOwnDelay(t *testing.T) {
	all := play(newPath(Settings{Delay: 50 * ms, Jitter: 10 * ms, Duplicate: 0.1}), 50_000, 100*ms)
	near(t, "share duplicated", share(all, func(o outcome) bool { return o.Duplicated }), 0.1, 0.005)
	copies := slices.DeleteFunc(all, func(o outcome) bool { return !o.Duplicated })
	near(t, "share of copies that come first", share(copies, func(o outcome) bool { return o.CopyAt < o.At }), 0.5, 0.03)
	near(t, "share of copies within the jitter", share(copies, func(o outcome) bool { return (o.CopyAt - o.sent - 50*ms).Abs() <= 10*ms }), 1, 0)
}

func TestCorruptFlipsOneBitAnywhere(t *testing.T) {
	all := play(newPath(Settings{Corrupt: 0.25}), 50_000, ms)
	near(t, "share corrupted", share(all, func(o outcome) bool { return o.Corrupted }), 0.25, 0.006)
	hit := map[int]bool{}
	for _, o := range all[:40_000] {
		var payload [100]byte
		o.Damage(payload[:])
		if flipped := bits.OnesCount8(payload[o.Bit/8]); o.Corrupted != (flipped == 1) {
			t.Fatalf("%+v flipped %d bits", o, flipped)
		}
		hit[o.Bit] = true
	}
	if len(hit) != 800 {
		t.Errorf("only %d of 800 bits were ever flipped", len(hit))
	}
	if newPath(Settings{Corrupt: 1}).Send(0, 0).Corrupted {
		t.Error("an empty payload has no bit to flip")
	}
}

func TestReorderWorksAtAnyPacketRate(t *testing.T) {
	for _, gap := range []time.Duration{ms / 10, time.Second / 64, 100 * ms} {
		near(t, "share overtaken at a gap of "+gap.String(), overtaken(play(newPath(Settings{Reorder: 0.05}), 30_000, gap)), 0.05, 0.006)
	}
	for want, s := range map[float64]Settings{
		80: {Delay: 50 * ms, Reorder: 0.25, ReorderDelay: 30 * ms},
		0:  {Delay: 50 * ms, Reorder: 0.25, ReorderEarly: true},
	} {
		all := play(newPath(s), 20_000, 10*ms)
		near(t, "share moved", share(all, func(o outcome) bool { return o.Reordered && o.delayMS() == want }), 0.25, 0.01)
		near(t, "share untouched", share(all, func(o outcome) bool { return o.delayMS() == 50 }), 0.75, 0.01)
	}
}

func TestMTUCountsHeaders(t *testing.T) {
	for ipv6, largest := range map[bool]int{false: 1472, true: 1452} {
		p := newPath(Settings{MTU: 1500})
		p.IPv6 = ipv6
		if fits, over := p.Send(0, largest), p.Send(0, largest+1); fits.Drop != "" || over.Drop != DropMTU {
			t.Errorf("IPv6 %v: got %+v and %+v", ipv6, fits, over)
		}
	}
}

func TestShorterDelayKeepsOrder(t *testing.T) {
	p := newPath(Settings{Delay: 500 * ms})
	p.Send(0, 1)
	p.Set(Settings{})
	if behind, free := p.Send(10*ms, 1).At, p.Send(600*ms, 1).At; behind != 500*ms || free != 600*ms {
		t.Errorf("released at %v and %v", behind, free)
	}
}

func TestAnySettingsKeepTimeAndOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	upTo := func(d time.Duration) time.Duration { return time.Duration(random.IntN(2) * random.IntN(int(d))) }
	traces := []*Trace{nil, nil, mustTrace(t, "0\n3\n3\n40\n")}
	p, now, latest := newPath(Settings{}), time.Duration(0), time.Duration(0)
	for range 300 {
		s := everything
		s.Delay, s.Jitter, s.JitterCorrelation, s.QueueTime = upTo(100*ms), upTo(100*ms), upTo(time.Second), upTo(time.Second)
		s.JitterShape, s.Loss, s.Trace, s.ReorderEarly = Shape(random.IntN(4)), random.Float64(), traces[random.IntN(3)], random.IntN(2) == 0
		p.Set(s)
		for range 100 {
			now += upTo(20 * ms)
			f := p.Send(now, random.IntN(1600))
			if f.Drop != "" {
				continue
			}
			if f.At < now || f.At > now+time.Minute || f.Duplicated && f.CopyAt < now || !f.Reordered && f.At < latest {
				t.Fatalf("sent at %v, after one due at %v: %+v under %+v", now, latest, f, s)
			}
			if !f.Reordered {
				latest = f.At
			}
		}
	}
}

func TestValidateNamesTheField(t *testing.T) {
	if err := Symmetric(everything).Validate(); err != nil {
		t.Error(err)
	}
	for field, s := range map[string]Settings{
		"Delay": {Delay: -1}, "Loss": {Loss: math.NaN()}, "Corrupt": {Corrupt: 2}, "LossBurst": {LossBurst: 0.5}, "JitterShape": {JitterShape: 9},
		"Rate": {Rate: -5}, "Trace": {Trace: new(Trace)}, "Stall": {Stall: Schedule{Length: ms}}, "MTU": {MTU: -1},
	} {
		if err := (Link{Down: s}).Validate(); err == nil || !strings.Contains(err.Error(), field) {
			t.Errorf("%s: got %v", field, err)
		}
	}
}

func TestSendDoesNotAllocate(t *testing.T) {
	p := newPath(everything)
	if n := testing.AllocsPerRun(1, func() {
		for i := range 5000 {
			p.Send(time.Duration(i)*ms, 100)
		}
	}); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

func BenchmarkSend(b *testing.B) {
	for name, s := range map[string]Settings{"delay": {Delay: 50 * ms}, "everything": everything} {
		b.Run(name, func(b *testing.B) {
			p := newPath(s)
			for now := time.Duration(0); b.Loop(); now += 15 * ms {
				p.Send(now, 100)
			}
		})
	}
}
