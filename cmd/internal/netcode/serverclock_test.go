package netcode

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"
)

// listen plays 20 s of snapshots, 50 ms apart, to a clock five hours behind the
// server's. Arrival returns when each comes, or false to lose it.
func listen(arrival func(sent time.Duration) (time.Duration, bool), each func(truth time.Duration, m Moment)) (last Moment) {
	clock, previous := ServerClock{Interval: 50 * ms}, time.Duration(0)
	for sent := time.Duration(0); sent < 20*time.Second; sent += 50 * ms {
		if at, ok := arrival(sent); ok {
			previous = max(previous, at)
			now := previous - 5*time.Hour
			clock.ObserveRoundTrip(now, 2*(previous-sent))
			clock.ObserveSnapshot(now, sent)
			last = clock.Now(now)
			each(previous, last)
		}
	}
	return last
}

func TestServerClockIsExactOnASteadyLinkWithAStall(t *testing.T) {
	listen(func(sent time.Duration) (time.Duration, bool) {
		if sent > 5*time.Second && sent < 8*time.Second {
			return 8 * time.Second, true
		}
		return sent + 80*ms, true
	}, func(truth time.Duration, m Moment) {
		if m.Server != truth || m.Latency != 80*ms || m.Loss > 1e-9 {
			t.Fatalf("at %v: %+v", truth, m)
		}
	})
}

func TestServerClockMeasuresJitterAndLoss(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	var jitter, loss, n float64
	listen(func(sent time.Duration) (time.Duration, bool) {
		return sent + 80*ms + time.Duration(random.NormFloat64()*8e6), sent%(500*ms) != 250*ms
	}, func(truth time.Duration, m Moment) {
		if truth < 5*time.Second {
			return
		}
		jitter, loss, n = jitter+m.Jitter.Seconds(), loss+m.Loss, n+1
		if (m.Server - truth).Abs() > ms {
			t.Fatalf("at %v the estimate is %v", truth, m.Server)
		}
	})
	if math.Abs(jitter/n-0.008) > 0.001 || math.Abs(loss/n-0.1) > 0.01 {
		t.Errorf("jitter %g s and loss %g, want 0.008 and 0.1", jitter/n, loss/n)
	}
}

func TestServerClockSlewsToANewDelay(t *testing.T) {
	var before Moment
	last := listen(func(sent time.Duration) (time.Duration, bool) {
		if sent > 5*time.Second {
			return sent + 200*ms, true
		}
		return sent + 50*ms, true
	}, func(_ time.Duration, m Moment) {
		if speed := ratio(m.Arriving()-before.Arriving(), m.Local-before.Local); before.Local != 0 && (speed < 0.899 || speed > 1.101) {
			t.Fatalf("playback ran at %g times real time", speed)
		}
		before = m
	})
	if (last.Latency - 200*ms).Abs() > ms/100 {
		t.Errorf("latency ends at %v", last.Latency)
	}
}
