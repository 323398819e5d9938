package udp

import (
	"encoding/binary"
	"unsafe"

	"golang.org/x/sys/unix"
)

// longestSegment fits every IPv6 link and any usual IPv4 one. A segment is never fragmented.
const longestSegment = 1232

// canSegment reports whether the kernel knows UDP_SEGMENT. One before 4.18 would
// ignore it, and send a run as one long datagram.
func canSegment(fd int) bool {
	_, err := unix.GetsockoptInt(fd, unix.SOL_UDP, unix.UDP_SEGMENT)
	return err == nil
}

// SendRun hands the kernel payloads of one size, which it cuts apart again as late as it can.
func (s *fastSocket) SendRun(payloads [][]byte, to *Peer) int {
	size := len(payloads[0])
	if !s.segments || size == 0 || size > longestSegment {
		return 0
	}
	var parts [LongestRun]unix.Iovec
	count := 0
	for ; count < min(len(payloads), LongestRun) && len(payloads[count]) == size; count++ {
		parts[count].Base = &payloads[count][0]
		parts[count].SetLen(size)
	}
	if count < 2 {
		return 0
	}

	var (
		name    sockaddr
		extra   ancillaryBuffer
		used    int
		message = unix.Msghdr{Iov: &parts[0], Control: &extra.bytes[0]}
	)
	if !s.dialled {
		message.Name, message.Namelen, used = &name[0], name.set(to.Addr), len(extra.sendVia(to.Via))
	}
	header := (*unix.Cmsghdr)(unsafe.Pointer(&extra.bytes[used]))
	header.Level, header.Type = unix.SOL_UDP, unix.UDP_SEGMENT
	header.SetLen(unix.CmsgLen(2))
	binary.NativeEndian.PutUint16(extra.bytes[used+unix.CmsgLen(0):], uint16(size))
	message.SetControllen(used + unix.CmsgSpace(2))
	message.SetIovlen(count)

	switch _, _, errno := unix.RawSyscall(unix.SYS_SENDMSG, uintptr(s.fd), uintptr(unsafe.Pointer(&message)), 0); errno {
	case 0:
		return count
	case unix.EIO: // the device cannot do it
		s.segments = false
	}
	return 0 // sending them one by one will tell what is wrong
}
