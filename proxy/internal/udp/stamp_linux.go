package udp

import (
	"time"

	"github.com/disparity/disparity/probe/clock"
)

const (
	// The two clocks are slewed alike, so they part by more than this only when the time of day is set.
	clockStep = time.Millisecond
	// Datagrams stamped before a step have been read by then.
	distrustAfterStep = 100 * time.Millisecond
)

// A wallClock turns the kernel's stamps, which are times of day, into monotonic time.
type wallClock struct {
	offset    time.Duration // monotonic time less Unix time; errs late, so that nothing leaves early
	trustFrom time.Duration
}

// compare reads both clocks, and tries again if it was interrupted between them.
func (w *wallClock) compare(monotonic clock.Clock) {
	for range 4 {
		before, wall, after := monotonic.Now(), time.Now().UnixNano(), monotonic.Now()
		if after-before < 5*time.Microsecond || w.offset == 0 {
			w.set(after-time.Duration(wall), after)
			return
		}
	}
}

func (w *wallClock) set(offset, now time.Duration) {
	if w.offset != 0 && (offset-w.offset).Abs() > clockStep {
		w.trustFrom = now + distrustAfterStep
	}
	w.offset = offset
}

// arrival returns when a datagram arrived that was read at now.
func (w *wallClock) arrival(stamp int64, now time.Duration) time.Duration {
	if stamp == 0 || now < w.trustFrom {
		return now
	}
	return min(time.Duration(stamp)+w.offset, now)
}
