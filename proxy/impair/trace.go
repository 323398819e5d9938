package impair

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	chanceBytes = 1500
	maxChances  = 20_000_000 // 160 MB; over half an hour at 100 Mbit/s
)

// A Trace is a recording of when a link could deliver. It never changes, so paths may share it.
type Trace struct {
	name    string
	chances []time.Duration // ascending; the last is the period
}

// ReadTrace reads Mahimahi's format: one whole number a line, the milliseconds
// from the start at which 1,500 bytes can be delivered. The trace repeats, with
// its last value as the period. The name is for messages and descriptions.
func ReadTrace(name string, r io.Reader) (*Trace, error) {
	t := &Trace{name: name}
	var last time.Duration
	lines := bufio.NewScanner(r)
	for line := 1; lines.Scan(); line++ {
		text := strings.TrimSpace(strings.TrimPrefix(lines.Text(), "\ufeff"))
		if text == "" {
			continue
		}
		ms, err := strconv.ParseUint(text, 10, 32)
		at := time.Duration(ms) * time.Millisecond
		switch {
		case strings.ContainsRune(text, 0):
			return nil, fmt.Errorf("%s:%d: this is UTF-16 or binary, not plain text: save the trace as UTF-8", name, line)
		case err != nil || at > maxDuration:
			return nil, fmt.Errorf("%s:%d: %.20q is not a time in a trace: write one whole number of milliseconds a line, within a day", name, line, text)
		case at < last:
			return nil, fmt.Errorf("%s:%d: %d comes after %d: the times of a trace never fall", name, line, ms, last.Milliseconds())
		case len(t.chances) == maxChances:
			return nil, fmt.Errorf("%s: more than %d lines: shorten the trace", name, maxChances)
		}
		t.chances, last = append(t.chances, at), at
	}
	if err := lines.Err(); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	if last == 0 {
		return nil, fmt.Errorf("%s: the trace has no length: it needs a line with a time above 0", name)
	}
	return t, nil
}

// Name returns the name that the trace was read under.
func (t *Trace) Name() string { return t.name }

func (t *Trace) period() time.Duration { return t.chances[len(t.chances)-1] }

// timeOf returns the time of chance i, counted over all repeats.
func (t *Trace) timeOf(i int64) time.Duration {
	n := int64(len(t.chances))
	return time.Duration(i/n)*t.period() + t.chances[i%n]
}

// firstChanceFrom returns the first chance at or after now.
func (t *Trace) firstChanceFrom(now time.Duration) int64 {
	repeat := max(now-1, 0) / t.period() // the instant that ends a repeat belongs to it
	i, _ := slices.BinarySearch(t.chances, now-repeat*t.period())
	return int64(repeat)*int64(len(t.chances)) + int64(i)
}
