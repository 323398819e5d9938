package udp

import (
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/disparity/disparity/probe/clock"
)

const (
	// A shorter sleep costs more than spinning through it.
	shortestSleep = 10 * time.Microsecond
	// longestLead bounds the spinning before a release, however slowly the machine wakes.
	longestLead = 150 * time.Microsecond
	leadStep    = 100 * time.Nanosecond
)

// An alarm sleeps on a timerfd, and learns how long the machine takes to wake.
type alarm struct {
	clock clock.Clock
	fd    int
	lead  time.Duration // three wakes in four take less than this
}

func newAlarm(c clock.Clock) (alarm, error) {
	fd, err := unix.TimerfdCreate(unix.CLOCK_MONOTONIC, unix.TFD_CLOEXEC)
	return alarm{clock: c, fd: fd, lead: 30 * time.Microsecond}, err
}

// set also forgets a ring that was not read.
func (a *alarm) set(at time.Duration) {
	const longest = time.Hour // fits a 32-bit timespec; the loop just sleeps again
	spec := unix.ItimerSpec{Value: unix.NsecToTimespec(int64(min(max(at-a.clock.Now(), 1), longest)))}
	_, _, _ = unix.RawSyscall6(unix.SYS_TIMERFD_SETTIME, uintptr(a.fd), 0, uintptr(unsafe.Pointer(&spec)), 0, 0, 0) // fails only on bad arguments
}

// sleep returns soon after at, or sooner on a signal.
func (a *alarm) sleep(at time.Duration) {
	a.set(at)
	var rings [8]byte
	if _, err := unix.Read(a.fd, rings[:]); err == nil {
		a.learn(at)
	}
}

// sleepUnlessReady returns just before due, or once the epoll set is readable, which it reports,
// or the eventfd is written to.
func (a *alarm) sleepUnlessReady(due time.Duration, epoll, eventFD int) (readable bool) {
	at := due - a.lead
	a.set(at)
	fds := [...]unix.PollFd{{Fd: int32(epoll), Events: unix.POLLIN}, {Fd: int32(eventFD), Events: unix.POLLIN}, {Fd: int32(a.fd), Events: unix.POLLIN}}
	_, _ = unix.Ppoll(fds[:], nil, nil) // after a signal nothing is ready, and the loop goes round
	if fds[1].Revents != 0 {
		var count [8]byte
		_, _ = unix.Read(eventFD, count[:]) // only to clear it
	}
	if fds[2].Revents != 0 {
		a.learn(at)
	}
	return fds[0].Revents != 0
}

// learn moves the lead towards the 75th percentile of the time that waking takes.
func (a *alarm) learn(rang time.Duration) {
	step := leadStep + a.lead/128
	if a.clock.Now()-rang > a.lead {
		a.lead = min(a.lead+3*step, longestLead)
	} else {
		a.lead = max(a.lead-step, 0)
	}
}
