package impair

import (
	"slices"
	"strings"
	"testing"
	"time"
)

func TestRateCountsHeaders(t *testing.T) {
	for ipv6, each := range map[bool]time.Duration{false: 1024 * time.Microsecond, true: 1184 * time.Microsecond} {
		p := newPath(Settings{Rate: 1e6})
		p.IPv6 = ipv6
		for i, o := range play(p, 10, 0) {
			if want := time.Duration(i+1) * each; o.At != want {
				t.Errorf("IPv6 %v: packet %d left at %v, want %v", ipv6, i, o.At, want)
			}
		}
	}
}

func TestOverloadFillsTheQueueAndNoMore(t *testing.T) {
	const rate = 128 * 8 * 500 // 500 packets a second
	for longest, s := range map[float64]Settings{202: {Rate: rate}, 52: {Rate: rate, QueueTime: 50 * ms}, 20: {Rate: rate, QueueBytes: 1280}} {
		all := play(newPath(s), 20_000, ms)
		near(t, "share dropped at twice the rate", share(all, func(o outcome) bool { return o.Drop == DropQueue }), 0.5, 0.006)
		near(t, "longest delay", slices.Max(delaysOf(slices.DeleteFunc(all, dropped))), longest, 0.01)
	}
}

func TestDelayedPacketsTakeNoRoomInTheQueue(t *testing.T) {
	all := play(newPath(Settings{Delay: 10 * time.Second, Rate: 2e6, QueueBytes: 300}), 20_000, ms)
	near(t, "share dropped", share(all, dropped), 0, 0)
}

func TestTraceDelivery(t *testing.T) {
	p := newPath(Settings{Trace: mustTrace(t, "5\n5\n20\n")})
	for _, c := range []struct {
		why         string
		at, want    time.Duration
		sizeOnTheIP int
	}{
		{"waits for the first chance", 0, 5, 1000},
		{"shares it", 1, 5, 500},
		{"takes the second of the same millisecond", 2, 5, 1400},
		{"spills into the next", 3, 20, 200},
		{"comes just in time", 20, 20, 100},
		{"gains nothing from missed chances, and loops", 46, 60, 1500},
		{"takes two", 47, 65, 3000},
	} {
		if got := p.Send(c.at*ms, c.sizeOnTheIP-28); got != (Fate{At: c.want * ms}) {
			t.Errorf("the packet that %s: got %+v, want it at %d ms", c.why, got, c.want)
		}
	}
}

func TestTraceGivesItsRate(t *testing.T) {
	all := play(newPath(Settings{Trace: mustTrace(t, "10"), QueueBytes: 4000}), 50_000, ms/2)
	near(t, "share delivered", 1-share(all, dropped), 1500.0/(20*128), 0.002)
}

func TestReadTraceErrors(t *testing.T) {
	for text, want := range map[string]string{
		"": "no length", "0\n0\n": "no length", "1\n\n2.5\n": "t:3:", "5\n4\n": "t:2: 4 comes after 5", "-1": "t:1:", "99999999999": "t:1:", "\xff\xfe1\x00": "UTF-16",
	} {
		if _, err := ReadTrace("t", strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
	if got := mustTrace(t, "\ufeff1\r\n 2 \r\n\r\n").chances; !slices.Equal(got, []time.Duration{ms, 2 * ms}) {
		t.Errorf("a trace saved on Windows gave %v", got)
	}
}

func FuzzReadTrace(f *testing.F) {
	f.Add("0\n1\n1\n30\n")
	f.Add("86400000")
	f.Fuzz(func(t *testing.T, text string) {
		trace, err := ReadTrace("fuzz", strings.NewReader(text))
		if err != nil {
			return
		}
		for _, o := range play(newPath(Settings{Trace: trace}), 50, 7*ms) {
			if !dropped(o) && o.At < o.sent {
				t.Fatalf("%+v left before it came", o)
			}
		}
	})
}
