//go:build linux

package main

import (
	"fmt"
	"os"
	"runtime"
	"runtime/debug"

	"golang.org/x/sys/unix"
)

const roleAwake = "awake"

// stayAwake spins on every core at the priority that yields to all else.
func stayAwake() error {
	var allowed unix.CPUSet
	if err := unix.SchedGetaffinity(0, &allowed); err != nil {
		return err
	}
	debug.SetGCPercent(-1)
	runtime.GOMAXPROCS(allowed.Count() + 1)
	failed := make(chan error)
	for core, left := 0, allowed.Count(); left > 0; core++ {
		if allowed.IsSet(core) {
			left--
			go func() { failed <- spinOn(core) }()
		}
	}
	fmt.Fprintln(os.Stderr, "ready")
	return <-failed
}

func spinOn(core int) error {
	runtime.LockOSThread()
	var only unix.CPUSet
	only.Set(core)
	if err := unix.SchedSetaffinity(0, &only); err != nil {
		return err
	}
	if err := unix.SchedSetAttr(0, &unix.SchedAttr{Policy: unix.SCHED_IDLE}, 0); err != nil {
		return err
	}
	for {
		_, _, _ = unix.Syscall(unix.SYS_SCHED_YIELD, 0, 0, 0) // cannot fail
	}
}
