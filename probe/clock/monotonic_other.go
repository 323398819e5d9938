//go:build !windows

package clock

import "time"

var processStart = time.Now()

func monotonic() time.Duration { return time.Since(processStart) }
