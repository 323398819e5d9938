//go:build !linux

package udp

// CountsOverflows says whether this system tells of the datagrams that its buffers drop.
const CountsOverflows = false

func watchBuffer(_ uintptr, granted int) int { return granted }

func finalOverflows(uintptr) uint32 { return 0 }

func (*ancillary) readSocketLevel(int32, []byte) {}
