package game_test

import (
	"math"
	"slices"
	"testing"
	"time"

	"github.com/disparity/disparity/cmd/internal/game/client"
	"github.com/disparity/disparity/cmd/internal/game/world"
	"github.com/disparity/disparity/cmd/internal/netcode"
	"github.com/disparity/disparity/logformat"
	"github.com/disparity/disparity/proxy/impair"
)

// peaceful turns off all that a client cannot predict.
func peaceful(pairs ...string) []string {
	return append([]string{"shooting", "false", "collisions", "false"}, pairs...)
}

func TestBufferedTrailsByItsBufferPlusTheDelay(t *testing.T) {
	m := newMatch(t, peaceful("movement", "patrol")...)
	a := m.join("a", "buffered:buffer=50ms,buffered:buffer=150ms", impair.Link{Up: impair.Settings{Delay: 20 * ms}, Down: impair.Settings{Delay: 70 * ms}})
	m.join("b", "", delay(0))
	m.run(3 * time.Second)
	last := m.hub.find(logformat.Sample, "", 2980*ms)
	b := last[slices.IndexFunc(last, func(r logformat.Record) bool { return r.Entity == "b" })]
	speed := math.Hypot(b.VX, b.VY)
	for method, want := range map[string]float64{"buffered:buffer=50ms": 120, "buffered:buffer=150ms": 220} {
		if lags := a.lags(method, time.Second); slices.Min(lags) < want-0.01 || slices.Max(lags) > want+0.01 {
			t.Errorf("%s trails by %g to %g ms, want %g", method, slices.Min(lags), slices.Max(lags), want)
		}
		if got := slices.Max(a.errors(method, time.Second)); math.Abs(got-speed*want/1000) > 0.002 {
			t.Errorf("%s is off by %g m at %g m/s", method, got, speed)
		}
	}
}

func TestReconcileNeedsNoCorrectionAtAnyDelayWhilePredictSnapsBack(t *testing.T) {
	movements := []string{"strafe", "car", "patrol", "stop-go"}
	rates := [][]string{{}, {"frame-rate", "24"}, {"frame-rate", "144", "tick-rate", "30"}}
	for i, oneWay := range []time.Duration{0, ms, 7 * ms, 15625 * time.Microsecond, 50 * ms, 123 * ms, 400 * ms, 700 * ms} {
		m := newMatch(t, peaceful(append([]string{"movement", movements[i%4]}, rates[i%3]...)...)...)
		a := m.join("a", "reconcile:tolerance=0,predict", impair.Link{Up: impair.Settings{Delay: oneWay * time.Duration(1+i%2)}, Down: impair.Settings{Delay: oneWay}})
		m.run(8 * time.Second)
		if n := len(a.find(logformat.Correction, "reconcile:tolerance=0", 0)); n > 0 || m.server.Stats().Repeated > 0 {
			t.Errorf("at %v: %d corrections, %+v", oneWay, n, m.server.Stats())
		}
		if n := len(a.find(logformat.Correction, "predict", 0)); n < 20 && oneWay > 10*ms {
			t.Errorf("at %v: predict snapped back %d times", oneWay, n)
		}
	}
}

func TestUpdatePolicies(t *testing.T) {
	play := func(pairs ...string) (worst float64, bytes int64) {
		m := newMatch(t, peaceful(pairs...)...)
		a := m.join("a", "reckon:correct=snap", delay(0))
		m.join("b", "", delay(0))
		m.run(20 * time.Second)
		return slices.Max(a.errors("reckon:correct=snap", 0)), a.Stats().Received
	}
	// In one interval, a walker who was reckoned one way can go the other.
	const drift = 2 * world.WalkSpeed * 3 / 64
	_, every := play()
	worst, threshold := play("update", "threshold", "threshold", "0.3")
	if worst < 0.3 || worst > 0.3+drift || threshold >= every {
		t.Errorf("threshold: off by up to %g m, for %d bytes against %d", worst, threshold, every)
	}
	if far, bytes := play("update", "distance", "threshold", "0.3"); far <= worst || bytes >= threshold {
		t.Errorf("distance: off by up to %g m, for %d bytes", far, bytes)
	}
	if worst, bytes := play("update", "velocity"); worst > drift || bytes >= every || bytes <= threshold {
		t.Errorf("velocity: off by up to %g m, for %d bytes", worst, bytes)
	}
	if _, bytes := play("send", "position"); bytes >= every {
		t.Errorf("positions alone take %d bytes", bytes)
	}
}

// A script is a pilot that does as a test says.
type script struct {
	steer func(t time.Duration, self world.Body) world.Command
	shoot bool
}

func (s script) Steer(t time.Duration, self world.Body) world.Command { return s.steer(t, self) }
func (s script) Trigger(time.Duration) bool                           { return s.shoot }

func (s script) Aim(from world.Vec, targets []world.Target, _ float64) (float64, bool) {
	if len(targets) == 0 || !world.Visible(from, targets[0].Position) {
		return 0, false
	}
	return world.Angle(targets[0].Position.Sub(from)), true
}

func (s script) pilots(c *client.Config) { c.Pilot = s }

func TestHeartbeatEndsALostUpdate(t *testing.T) {
	for heartbeat, heals := range map[string]bool{"1s": true, "0": false} {
		m := newMatch(t, peaceful("update", "velocity", "heartbeat", heartbeat)...)
		a := m.join("a", "newest", delay(0))
		m.join("b", "", delay(0), script{steer: func(t time.Duration, _ world.Body) world.Command {
			if t > 1100*ms && t < 1400*ms {
				return world.Command{X: world.Full}
			}
			return world.Command{}
		}}.pilots)
		m.run(time.Second)
		a.down.Set(impair.Settings{Offline: true})
		m.run(700 * ms)
		a.down.Set(impair.Settings{})
		m.run(2 * time.Second)
		if off := slices.Max(a.errors("newest", 3*time.Second)); (off < 0.001) != heals {
			t.Errorf("with heartbeat %s it is off by %g m", heartbeat, off)
		}
	}
}

func TestRedundancyMakesUpForLoss(t *testing.T) {
	repeated := func(times string) float64 {
		m := newMatch(t, peaceful("redundancy", times)...)
		m.join("a", "", impair.Symmetric(impair.Settings{Delay: 30 * ms, Loss: 0.1}))
		m.run(30 * time.Second)
		return float64(m.server.Stats().Repeated) / float64(m.server.Stats().Inputs)
	}
	if once, thrice := repeated("1"), repeated("3"); once < 0.08 || once > 0.12 || thrice > 0.01 {
		t.Errorf("the server went without %.3f of inputs sent once, and %.3f of those sent thrice", once, thrice)
	}
}

func TestMissingInputRepeatsTheLast(t *testing.T) {
	m := newMatch(t, peaceful()...)
	a := m.join("a", "reconcile", delay(20*ms), script{steer: func(time.Duration, world.Body) world.Command { return world.Command{Mode: world.Follow, Y: 40} }}.pilots)
	m.run(time.Second)
	a.up.Set(impair.Settings{Offline: true})
	m.run(time.Second)
	if stats := m.server.Stats(); stats.Repeated < 55 || len(a.find(logformat.Correction, "", 0)) > 0 {
		t.Errorf("%+v, with corrections %v", stats, a.find(logformat.Correction, "", 0))
	}
}

func TestLenientAuthorityShrinksCorrections(t *testing.T) {
	corrected := func(leniency string) (metres float64) {
		m := newMatch(t, peaceful("leniency", leniency, "redundancy", "1")...)
		var players []*station
		for _, name := range []string{"a", "b", "c", "d", "e", "f"} { // one alone has too few corrections to go by
			players = append(players, m.join(name, "reconcile", impair.Symmetric(impair.Settings{Delay: 50 * ms, Loss: 0.2})))
		}
		m.run(40 * time.Second)
		for _, p := range players {
			for _, r := range p.find(logformat.Correction, "", 0) {
				metres += r.Distance
			}
		}
		return metres
	}
	strict, lenient := corrected("0"), corrected("50%")
	t.Logf("corrected by %g m in all when strict, and %g m when lenient", strict, lenient)
	if lenient > strict/2 || strict == 0 {
		t.Error("leniency did not halve the corrections")
	}
}

func TestEqualisation(t *testing.T) {
	for limit, want := range map[string]time.Duration{"250ms": 200 * ms, "60ms": 80 * ms} {
		m := newMatch(t, peaceful("equalise", "true", "equalise-cap", limit)...)
		near, far := m.join("near", "buffered", delay(10*ms)), m.join("far", "buffered", delay(100*ms))
		m.run(8 * time.Second)
		if got := near.Stats().RoundTrip; (got-want).Abs() > ms || (far.Stats().RoundTrip-200*ms).Abs() > ms {
			t.Errorf("round trips of %v and %v under a cap of %s", got, far.Stats().RoundTrip, limit)
		}
		if lag := mean(near.lags("buffered", 7*time.Second)); math.Abs(lag-100-float64(want/ms)/2) > 1 {
			t.Errorf("the near player sees %g ms into the past under a cap of %s", lag, limit)
		}
		far.Stop(m.now + far.offset)
		m.run(6 * time.Second)
		if got := near.Stats().RoundTrip; (got - 20*ms).Abs() > ms {
			t.Errorf("alone again, the round trip is %v", got)
		}
	}
}

func TestHostPlaysWithoutANetwork(t *testing.T) {
	m := newMatch(t, peaceful("hosted", "true")...)
	guest := m.join("guest", "buffered", delay(60*ms))
	m.run(3 * time.Second)
	if host, away := mean(m.host.lags("buffered", time.Second)), mean(guest.lags("buffered", time.Second)); math.Abs(host-100) > 0.01 || math.Abs(away-160) > 0.01 {
		t.Errorf("the host sees %g ms into the past, the guest %g", host, away)
	}
	if m.host.header.Labels["host"] != "true" || guest.header.Labels["host"] != "" {
		t.Errorf("headers %+v and %+v", m.host.header, guest.header)
	}
}

func TestMethodsChangeWhilePlaying(t *testing.T) {
	m := newMatch(t, peaceful()...)
	a := m.join("a", "newest,wait", delay(80*ms))
	m.join("b", "", delay(0))
	m.run(2 * time.Second)
	specs, _ := netcode.ParseList("hermite,reconcile:tolerance=0")
	a.SetMethods(specs, specs[0])
	m.run(2 * time.Second)
	if lag := mean(a.lags("hermite", 2200*ms)); math.Abs(lag-180) > 0.01 {
		t.Errorf("hermite trails by %g ms", lag)
	}
	if mean(a.lags("reconcile:tolerance=0", 0)) > -80 || len(a.find(logformat.Correction, "", 0))+len(a.find(logformat.Sample, "newest", 2001*ms)) > 0 {
		t.Error("the new methods did not take over cleanly")
	}
}
