package udp

import (
	"encoding/binary"
	"unsafe"

	"golang.org/x/sys/unix"
)

// CountsOverflows says whether this system tells of the datagrams that its buffers drop.
const CountsOverflows = true

// watchBuffer asks for a count of drops with each datagram, and returns the size of the receive buffer.
func watchBuffer(fd uintptr, asked int) int {
	_ = unix.SetsockoptInt(int(fd), unix.SOL_SOCKET, unix.SO_RXQ_OVFL, 1) // without it, drops are found on closing
	granted, err := unix.GetsockoptInt(int(fd), unix.SOL_SOCKET, unix.SO_RCVBUF)
	if err != nil {
		return asked
	}
	return granted / 2 // Linux doubles it, for its own bookkeeping
}

// finalOverflows returns the count of drops, with those that no later datagram has told of.
func finalOverflows(fd uintptr) uint32 {
	var info [unix.SK_MEMINFO_VARS]uint32
	size := uint32(unsafe.Sizeof(info))
	_, _, _ = unix.Syscall6(unix.SYS_GETSOCKOPT, fd, unix.SOL_SOCKET, unix.SO_MEMINFO, // a failure leaves 0, which is "not told"
		uintptr(unsafe.Pointer(&info)), uintptr(unsafe.Pointer(&size)), 0)
	return info[unix.SK_MEMINFO_DROPS]
}

func (a *ancillary) readSocketLevel(kind int32, data []byte) {
	switch {
	case kind == unix.SO_RXQ_OVFL && len(data) >= 4:
		a.overflows = binary.NativeEndian.Uint32(data)
	case kind == unix.SCM_TIMESTAMPNS && len(data) >= int(unsafe.Sizeof(unix.Timespec{})):
		a.stamp = (*unix.Timespec)(unsafe.Pointer(&data[0])).Nano()
	}
}
