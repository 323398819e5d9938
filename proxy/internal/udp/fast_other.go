//go:build !linux

package udp

// HasFastPath says whether [NewFastest] differs from [NewPortable].
const HasFastPath = false

// NewFastest returns the best network that this system has.
func NewFastest() (Network, error) { return NewPortable(), nil }
