package netcode

import (
	"testing"
	"time"
)

// framesOf returns a function that runs one entity's next frame, with a state in every third.
func framesOf(m *Method) func() {
	const frame, inFlight = time.Second / 60, 7
	var n, applied int64
	moment := func() Moment {
		n++
		t := time.Duration(n) * frame
		return Moment{Local: t, Server: t + 50*ms, Latency: 50 * ms, Heard: t, Interval: 3 * frame}
	}
	if m.Kind() == KindRemote {
		remote := m.Defaults().NewRemote()
		return func() {
			now := moment()
			if n%3 == 1 {
				remote.Receive(now, State{Time: now.Heard, Position: Vec{X: float64(n % 50)}, Velocity: Vec{X: 1}, Contract: corner{}})
			}
			remote.Show(now)
		}
	}
	own := m.Defaults().NewOwn(sliding)
	return func() {
		now := moment()
		if n%3 == 1 {
			own.Confirm(now, n, Body{Position: Vec{X: float64(n)}})
		}
		for ; applied < n+inFlight; applied++ {
			own.Apply(applied+1, 1)
		}
		own.Show(now, 0.5)
	}
}

func TestMethodsDoNotAllocateOnceWarm(t *testing.T) {
	for _, m := range Methods() {
		frame := framesOf(m)
		if n := testing.AllocsPerRun(1, func() {
			for range 300 {
				frame()
			}
		}); n != 0 {
			t.Errorf("%s allocates %g times in 300 frames", m.Name, n)
		}
	}
}

// BenchmarkMethod gives each method's cost for one entity in one frame.
func BenchmarkMethod(b *testing.B) {
	for _, m := range Methods() {
		b.Run(m.Name, func(b *testing.B) {
			frame := framesOf(m)
			for b.Loop() {
				frame()
			}
		})
	}
}
