package impair

import (
	"cmp"
	"time"
)

// The longest wait at a bottleneck whose queue has no limit of its own.
// Cellular links fall silent for seconds, and buffer through it.
const (
	defaultRateQueue  = 200 * time.Millisecond
	defaultTraceQueue = 2 * time.Second
)

// A bottleneck is a first-in, first-out queue that drops at its tail. It comes
// before the delay, so packets that are only being delayed take no room in it.
type bottleneck struct {
	busyUntil time.Duration // under a rate: when the last packet has left
	traceUsed int64         // under a trace: bytes of its chances that are spent or missed
}

// pass returns when a packet of wire bytes that comes at now has left, or false if there is no room.
func (b *bottleneck) pass(s *Settings, now time.Duration, wire int) (time.Duration, bool) {
	switch {
	case s.Trace != nil:
		next := s.Trace.firstChanceFrom(now) * chanceBytes
		start := max(b.traceUsed, next)
		wait := s.Trace.timeOf(start/chanceBytes) - now
		if overflows(s, wait, defaultTraceQueue, start-next, wire) {
			return 0, false
		}
		b.traceUsed = start + int64(wire)
		return s.Trace.timeOf((b.traceUsed - 1) / chanceBytes), true
	case s.Rate > 0:
		wait := max(0, b.busyUntil-now)
		if overflows(s, wait, defaultRateQueue, int64(wait.Seconds()*float64(s.Rate)/8), wire) {
			return 0, false
		}
		b.busyUntil = now + wait + time.Duration(int64(wire)*8*int64(time.Second)/s.Rate)
		return b.busyUntil, true
	}
	return now, true
}

// overflows reports whether a packet breaks the queue's limit. An empty queue takes a packet of any size.
func overflows(s *Settings, wait, defaultWait time.Duration, queued int64, wire int) bool {
	if s.QueueBytes == 0 {
		return wait > cmp.Or(s.QueueTime, defaultWait)
	}
	return queued > 0 && queued+int64(wire) > int64(s.QueueBytes) || s.QueueTime > 0 && wait > s.QueueTime
}
