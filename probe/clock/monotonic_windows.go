package clock

import (
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

// Go's own monotonic clock moves in steps of up to 15.6 ms on Windows, a whole
// game tick, so the performance counter is read instead.
var (
	kernel32         = windows.NewLazySystemDLL("kernel32.dll")
	queryCounter     = kernel32.NewProc("QueryPerformanceCounter")
	counterFrequency = readInt64(kernel32.NewProc("QueryPerformanceFrequency")) // counts a second
	counterStart     = readInt64(queryCounter)
)

func readInt64(proc *windows.LazyProc) int64 {
	var value int64
	// proc.Call would move value to the heap. Neither procedure can fail since Windows XP.
	_, _, _ = syscall.SyscallN(proc.Addr(), uintptr(unsafe.Pointer(&value)))
	return value
}

func monotonic() time.Duration {
	counts := readInt64(queryCounter) - counterStart
	// Whole seconds are split off, since counts × 1e9 overflows within a quarter of an hour.
	seconds, rest := counts/counterFrequency, counts%counterFrequency
	return time.Duration(seconds)*time.Second + time.Duration(rest*int64(time.Second)/counterFrequency)
}
