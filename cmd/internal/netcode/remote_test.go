package netcode

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"
)

const ms = time.Millisecond

func spec(t testing.TB, text string) Spec {
	t.Helper()
	s, err := Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// A bench feeds one method over a steady link. The client's clock is an hour behind the server's.
type bench struct {
	*testing.T
	name   string
	method Remote
	link   Moment
}

func newBench(t *testing.T, text string, latency time.Duration) *bench {
	t.Helper()
	return &bench{t, text, spec(t, text).NewRemote(), Moment{Latency: latency, Interval: 50 * ms}}
}

func (b *bench) at(server time.Duration) Moment {
	m := b.link
	m.Server, m.Local = server, server-time.Hour
	return m
}

// send delivers states, each one latency after its time.
func (b *bench) send(states ...State) *bench {
	for _, s := range states {
		b.link.Heard = max(b.link.Heard, s.Time)
		b.method.Receive(b.at(s.Time+b.link.Latency), s)
	}
	return b
}

func (b *bench) show(server time.Duration) View {
	b.Helper()
	view, ok := b.method.Show(b.at(server))
	if !ok {
		b.Fatalf("%s shows nothing at %v", b.name, server)
	}
	return view
}

func (b *bench) want(server time.Duration, x float64) View {
	b.Helper()
	view := b.show(server)
	if math.Abs(view.Position.X-x) > 1e-9 {
		b.Errorf("%s at %v shows x = %.10g, want %.10g", b.name, server, view.Position.X, x)
	}
	return view
}

func (b *bench) wantView(server time.Duration, x float64, claims time.Duration) {
	b.Helper()
	if view := b.want(server, x); (view.Time - claims).Abs() > time.Microsecond {
		b.Errorf("%s at %v claims to show %v, want %v", b.name, server, view.Time, claims)
	}
}

func state(t time.Duration, x, v float64) State {
	return State{Time: t, Position: Vec{X: x}, Velocity: Vec{X: v}}
}

func TestNewestIgnoresStaleStates(t *testing.T) {
	newBench(t, "newest", 20*ms).send(state(100*ms, 2, 9), state(50*ms, 1, 9)).wantView(300*ms, 2, 100*ms)
}

func TestLerpMovesFromWhereItIs(t *testing.T) {
	b := newBench(t, "lerp", 0).send(state(0, 0, 0), state(50*ms, 10, 0))
	b.wantView(60*ms, 2, 10*ms)
	b.send(state(75*ms, 25, 0)) // early, when it has got to 5
	b.want(100*ms, 15)
	b.wantView(500*ms, 25, 75*ms)
	newBench(t, "lerp:intervals=2", 0).send(state(0, 0, 0), state(50*ms, 10, 0)).want(60*ms, 1)
}

func TestBufferedTrailsByBufferPlusDelay(t *testing.T) {
	b := newBench(t, "buffered", 30*ms).send(state(0, 0, 0), state(100*ms, 4, 0), state(50*ms, 1, 0)) // out of order
	b.wantView(155*ms, 0.5, 25*ms)
	b.wantView(205*ms, 2.5, 75*ms)
	b.wantView(400*ms, 4, 100*ms) // dry
}

func TestHermiteIsExactOnACubic(t *testing.T) {
	// x = 1000 t³
	newBench(t, "hermite", 0).send(state(0, 0, 0), state(100*ms, 1, 30)).wantView(140*ms, 0.064, 40*ms)
}

func TestBufferedExtrapolatesUpToItsCap(t *testing.T) {
	b := newBench(t, "buffered-extrapolate", 30*ms).send(state(0, 0, 10), state(50*ms, 0.5, 10))
	b.wantView(280*ms, 1.5, 150*ms)
	b.wantView(900*ms, 3, 300*ms)
}

func TestAdaptiveBufferGrowsGently(t *testing.T) {
	b := newBench(t, "adaptive-buffer", 30*ms)
	lag := func(from, to time.Duration) (lag time.Duration) {
		for now := from; now <= to; now += 50 * ms {
			lag = now + 30*ms - b.send(state(now, now.Seconds(), 1)).show(now+30*ms).Time
		}
		return lag
	}
	if got := lag(0, time.Second); got != 80*ms {
		t.Errorf("on a clean link it trails by %v, want the delay and one interval", got)
	}
	b.link.Jitter, b.link.Loss = 10*ms, 0.05 // calls for 2 × 50 + 2 × 10 ms
	if got := lag(1050*ms, 2*time.Second); got != 130*ms {
		t.Errorf("after a second it trails by %v, want 5%% of that second more", got)
	}
	if got := lag(2050*ms, 4*time.Second); got != 150*ms {
		t.Errorf("in the end it trails by %v", got)
	}
}

func TestReckon(t *testing.T) {
	start := state(time.Second, 3, 10)
	newBench(t, "reckon", 400*ms).send(start).wantView(1430*ms, 7.3, 1430*ms)
	newBench(t, "reckon:age=arrival", 400*ms).send(start).wantView(1430*ms, 3.3, 1030*ms)

	b := newBench(t, "reckon", 400*ms).send(start)
	b.wantView(3*time.Second, 9.5, 1650*ms) // the delay and the cap
	b.link.Heard = 2600 * ms                // snapshots that leave it out confirm the guess
	b.wantView(3*time.Second, 23, 3*time.Second)
}

func TestReckonAccelIsExactAtConstantAcceleration(t *testing.T) {
	s := state(0, 1, 2)
	s.Acceleration.X = 10
	newBench(t, "reckon-accel", 100*ms).send(s).want(200*ms, 1+0.4+0.2)
}

func TestReckonHistoryIgnoresSentVelocity(t *testing.T) {
	b := newBench(t, "reckon-history", 0).send(state(0, 1, 99))
	b.want(40*ms, 1)
	b.send(state(100*ms, 2, 99)).want(150*ms, 2.5)
}

func TestKalmanScalar(t *testing.T) {
	// With both variances 1, the gains are 2/3 and then 5/8.
	b := newBench(t, "kalman-scalar:process=1", 0).send(state(0, 0, 0), state(scalarStep, 3, 0))
	b.want(scalarStep, 2)
	b.want(2*scalarStep, 2.625)
}

func TestKalman(t *testing.T) {
	// It starts with variances 1 and 100 + 3. A second on, the position's is
	// 1 + 103 + 3/3 = 105 and the covariance 103 + 3/2; the surprise's is 106.
	b := newBench(t, "kalman:process=3:measurement=1", 0).send(state(0, 0, 99), state(time.Second, 106, 99))
	b.want(1200*ms, 105+0.2*104.5)
	// A measured velocity has variance 100, so it is believed by 103/203.
	newBench(t, "kalman:process=3:measurement=1:measure=both", 0).send(state(0, 0, 203)).want(100*ms, 10.3)
}

// corner goes east at 10 as far as x = 1, and then north.
type corner struct{}

func (corner) Follow(from Vec, d time.Duration) (position, velocity Vec) {
	x := from.X + 10*d.Seconds()
	if x < 1 {
		return Vec{X: x}, Vec{X: 10}
	}
	return Vec{X: 1, Y: x - 1}, Vec{Y: 10}
}

func TestContract(t *testing.T) {
	s := state(0, 0, 10)
	newBench(t, "contract", 100*ms).send(s).want(150*ms, 1.5) // none: reckon
	s.Contract = corner{}
	if view := newBench(t, "contract", 100*ms).send(s).want(150*ms, 1); math.Abs(view.Position.Y-0.5) > 1e-9 {
		t.Errorf("got %v, want it half a unit round the corner", view.Position)
	}
}

func TestAutoSwitchesWithHysteresis(t *testing.T) {
	b, now := newBench(t, "auto", 0), time.Duration(0)
	for _, step := range []struct{ latency, lag time.Duration }{{60 * ms, 110 * ms}, {80 * ms, 0}, {60 * ms, 0}, {40 * ms, 90 * ms}} {
		b.link.Latency = step.latency
		for range 30 {
			now += 50 * ms
			b.send(state(now, now.Seconds(), 1)).show(now + step.latency)
		}
		shown := now + step.latency - step.lag
		b.wantView(now+step.latency, shown.Seconds(), shown)
	}
}

func TestConvergences(t *testing.T) {
	// Shown leaving 0 at 10 a second; the truth stands at 1. A quarter of the way through the period:
	for way, x := range map[string]float64{
		"snap":           1,
		"linear":         0.25,
		"hermite":        0.15625 + 0.140625,      // u²(3-2u) + 10 × 0.1 × u(1-u)²
		"bezier":         0.375*0.5 + 0.0625,      // 2u(1-u) × the control point + u²
		"velocity-blend": 0.75*(7.5*0.025) + 0.25, // (1-u) × the old projection + u
	} {
		b := newBench(t, "reckon:correct="+way, 0).send(state(0, -1, 10))
		b.want(100*ms, 0)
		b.send(state(100*ms, 1, 0)).want(125*ms, x)
		b.want(200*ms, 1)
	}
}

func TestEveryConvergenceIsExactAtConstantVelocity(t *testing.T) {
	for _, name := range []string{"reckon", "reckon-accel", "contract"} {
		for _, way := range convergenceNames {
			b := newBench(t, name+":correct="+way, 120*ms)
			for now := time.Duration(0); now < time.Second; now += 10 * ms {
				if now%(50*ms) == 0 {
					b.send(state(now, 7*now.Seconds(), 7))
				}
				b.want(now+123*ms, 7*(now+123*ms).Seconds())
			}
		}
	}
}

func remoteSpecs() (texts []string) {
	for _, m := range Methods() {
		if m.Kind() != KindRemote {
			continue
		}
		texts = append(texts, m.Name)
		for _, p := range m.Params {
			for _, value := range p.Sweep {
				texts = append(texts, m.Name+":"+p.Name+"="+value)
			}
		}
	}
	return texts
}

// Whatever the network does, no method draws an entity between the two ends of
// a teleport, and all come to rest where it does.
func TestNoMethodBlendsAcrossATeleport(t *testing.T) {
	for _, text := range remoteSpecs() {
		b, random := newBench(t, text, 90*ms), rand.New(rand.NewPCG(1, 2))
		if _, ok := b.method.Show(b.at(0)); ok {
			t.Errorf("%s shows something before any state", text)
		}
		var view View
		for now := time.Duration(0); now < 5*time.Second; now += 10 * ms {
			if now == 0 || random.IntN(3) == 0 { // lost, duplicated and reordered
				s := state(max(0, now-time.Duration(random.IntN(120))*ms).Truncate(50*ms), 0, 0)
				if s.Time >= time.Second {
					s.Epoch, s.Position = 1, Vec{100, 200, 300}
				}
				b.link.Heard = max(b.link.Heard, s.Time)
				b.method.Receive(b.at(now+90*ms), s)
			}
			view = b.show(now + 90*ms)
			if want := (Vec{100, 200, 300}).Scale(float64(view.Epoch)); !(view.Position.Distance(want) < 1e-9) {
				t.Fatalf("%s at %v shows %v in epoch %d", text, now, view.Position, view.Epoch)
			}
		}
		if view.Epoch != 1 {
			t.Errorf("%s never showed the teleport", text)
		}
	}
}

// Derivatives is what what-if charges a method for, so it must not understate.
func TestMethodsUseNoMoreThanTheyDeclare(t *testing.T) {
	for _, m := range Methods() {
		if m.Kind() != KindRemote {
			continue
		}
		full, spare := newBench(t, m.Name, 200*ms), newBench(t, m.Name, 200*ms)
		for now := time.Duration(0); now < time.Second; now += 50 * ms {
			s := state(now, math.Sin(now.Seconds()), math.Cos(now.Seconds()))
			s.Acceleration.X = -s.Position.X
			full.send(s)
			for _, v := range []*Vec{&s.Velocity, &s.Acceleration}[m.Derivatives:] {
				*v = Vec{}
			}
			spare.send(s).want(now+230*ms, full.show(now+230*ms).Position.X)
		}
	}
}
