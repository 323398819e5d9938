package netcode

import (
	"math"
	"slices"
	"time"
)

const (
	settleTime   = 500 * time.Millisecond // time constant with which an estimate follows its samples
	maxSlew      = 0.1                    // an estimate changes playback speed by at most this share
	stepLimit    = 250 * time.Millisecond // an error beyond this is stepped over, not slewed away
	linkMemory   = 3 * time.Second        // time constant of the jitter and loss averages
	worstJitter  = 250 * time.Millisecond // one outlier counts as no more than this
	medianLength = 41                     // samples in a running median: about two seconds' worth
	medianGap    = 40 * time.Millisecond  // samples closer than this count as one
)

// A ServerClock estimates the server's time and the link's quality from the
// game's own traffic. It takes medians, so a stall does not drag it along, and
// it slews, so playback does not jump. Like any such estimate it takes both
// directions to be equally slow. Set Interval; the rest starts from zero.
type ServerClock struct {
	Interval time.Duration // nominal time between snapshots

	offsets, trips  runningMedian
	offset, latency time.Duration // slewed: arriving server time less local time; half a round trip
	slewedAt        time.Duration
	heard           time.Duration
	variance        float64 // of the snapshots' delay, s²
	got, expected   float64 // decaying counts of snapshots
}

// ObserveSnapshot notes that the snapshot of a server time arrived at local time now.
func (c *ServerClock) ObserveSnapshot(now, server time.Duration) {
	if !c.Ready() {
		c.offset, c.heard, c.slewedAt = server-now, server, now
		c.offsets.add(now, server-now)
		return
	}
	if server == c.heard {
		return
	}
	c.offsets.add(now, server-now)
	late := min((c.offsets.value - (server - now)).Abs(), worstJitter).Seconds()
	weight := min(1, max(ratio(c.Interval, linkMemory), 1/(c.got+1)))
	c.variance += weight * (late*late - c.variance)

	if server > c.heard {
		due := 1.0
		if c.Interval > 0 {
			due = max(1, math.Round(ratio(server-c.heard, c.Interval)))
		}
		keep := math.Exp(-ratio(server-c.heard, linkMemory))
		c.got, c.expected = c.got*keep, c.expected*keep+due
		c.heard = server
	}
	c.got = min(c.got+1, c.expected) // a straggler makes up for the gap that it left
}

// ObserveRoundTrip notes a round trip that ended at local time now, less the time that the server held it.
func (c *ServerClock) ObserveRoundTrip(now, trip time.Duration) {
	if c.trips.count == 0 {
		c.latency = trip / 2
	}
	c.trips.add(now, trip)
}

// Ready reports whether a snapshot has been observed; until then Now means nothing.
func (c *ServerClock) Ready() bool { return c.offsets.count > 0 }

// Now returns the estimates at a local time. Times must not go backwards.
func (c *ServerClock) Now(now time.Duration) Moment {
	if elapsed := now - c.slewedAt; elapsed > 0 {
		c.offset = slew(c.offset, c.offsets.value, elapsed)
		c.latency = slew(c.latency, c.trips.value/2, elapsed)
		c.slewedAt = now
	}
	m := Moment{
		Local: now, Server: now + c.offset + c.latency, Latency: c.latency,
		Heard: c.heard, Interval: c.Interval, Jitter: time.Duration(math.Sqrt(c.variance) * 1e9),
	}
	if c.expected > 0 {
		m.Loss = 1 - c.got/c.expected
	}
	return m
}

func slew(value, target, elapsed time.Duration) time.Duration {
	gap := target - value
	if gap.Abs() > stepLimit {
		return target
	}
	limit := scale(elapsed, maxSlew)
	return value + max(-limit, min(limit, scale(gap, min(1, ratio(elapsed, settleTime)))))
}

// A runningMedian is the median of the last samples. A burst counts once, by
// its last member: what a stall releases says nothing of the usual delay.
type runningMedian struct {
	samples  [medianLength]time.Duration
	count    int           // samples ever begun
	openedAt time.Duration // when the newest sample was begun
	value    time.Duration
}

func (m *runningMedian) add(now, sample time.Duration) {
	fresh := m.count == 0 || now-m.openedAt >= medianGap
	if fresh {
		m.count++
		m.openedAt = now
	}
	m.samples[(m.count-1)%medianLength] = sample
	if fresh {
		scratch := m.samples
		sorted := scratch[:min(m.count, medianLength)]
		slices.Sort(sorted)
		low, high := sorted[(len(sorted)-1)/2], sorted[len(sorted)/2]
		m.value = low + (high-low)/2
	}
}

func ratio(a, b time.Duration) float64               { return float64(a) / float64(b) }
func scale(d time.Duration, k float64) time.Duration { return time.Duration(float64(d) * k) }

// progress returns how much of a period has passed, 0 to 1. An empty period is over at once.
func progress(elapsed, period time.Duration) float64 {
	if elapsed >= period {
		return 1
	}
	return ratio(max(0, elapsed), period)
}
