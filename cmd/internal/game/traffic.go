package game

import (
	"time"

	"github.com/disparity/disparity/probe"
)

// Traffic counts a node's UDP payload bytes.
type Traffic struct {
	Sent, Received int64
}

// A TrafficLog logs a node's traffic once a second.
type TrafficLog struct {
	logged  Traffic
	due     time.Duration
	started bool
}

// Update logs what was added to total, if that is due.
func (l *TrafficLog) Update(f probe.Frame, now time.Duration, total Traffic) {
	if l.started && now < l.due {
		return
	}
	l.Flush(f, total)
	l.due, l.started = now+time.Second, true
}

// Flush logs what was added to total.
func (l *TrafficLog) Flush(f probe.Frame, total Traffic) {
	f.Traffic(total.Sent-l.logged.Sent, total.Received-l.logged.Received)
	l.logged = total
}
