//go:build linux || darwin

package udp

import (
	"net/netip"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// reportVia asks to be told which address of ours each datagram was sent to.
func reportVia(fd uintptr, ipv6 bool) error {
	level, option := unix.IPPROTO_IP, unix.IP_PKTINFO
	if ipv6 {
		level, option = unix.IPPROTO_IPV6, unix.IPV6_RECVPKTINFO
	}
	return os.NewSyscallError("setsockopt", unix.SetsockoptInt(int(fd), level, option, 1))
}

func (b *ancillaryBuffer) parse(length int) (a ancillary) {
	for rest := b.bytes[:length]; len(rest) >= unix.CmsgLen(0); {
		h := (*unix.Cmsghdr)(unsafe.Pointer(&rest[0]))
		if int(h.Len) < unix.CmsgLen(0) || int(h.Len) > len(rest) {
			break
		}
		data := rest[unix.CmsgLen(0):h.Len]
		switch {
		case h.Level == unix.SOL_SOCKET:
			a.readSocketLevel(h.Type, data)
		case h.Level == unix.IPPROTO_IP && h.Type == unix.IP_PKTINFO && len(data) >= unix.SizeofInet4Pktinfo:
			info := (*unix.Inet4Pktinfo)(unsafe.Pointer(&data[0]))
			// Spec_dst is an address to reply from even after a broadcast, but only Linux fills it in.
			if a.via = netip.AddrFrom4(info.Spec_dst); a.via.IsUnspecified() {
				a.via = netip.AddrFrom4(info.Addr)
			}
		case h.Level == unix.IPPROTO_IPV6 && h.Type == unix.IPV6_PKTINFO && len(data) >= unix.SizeofInet6Pktinfo:
			a.via = netip.AddrFrom16((*unix.Inet6Pktinfo)(unsafe.Pointer(&data[0])).Addr)
		}
		rest = rest[min(len(rest), unix.CmsgSpace(len(data))):]
	}
	return a
}

// sendVia returns the control message that sends a datagram from via, or nil to let the kernel choose.
func (b *ancillaryBuffer) sendVia(via netip.Addr) []byte {
	if !via.IsValid() || via.IsMulticast() {
		return nil
	}
	h, data := (*unix.Cmsghdr)(unsafe.Pointer(&b.bytes)), unsafe.Pointer(&b.bytes[unix.CmsgLen(0)])
	size := unix.SizeofInet6Pktinfo
	if via.Is4() {
		h.Level, h.Type, size = unix.IPPROTO_IP, unix.IP_PKTINFO, unix.SizeofInet4Pktinfo
		*(*unix.Inet4Pktinfo)(data) = unix.Inet4Pktinfo{Spec_dst: via.As4()}
	} else {
		h.Level, h.Type = unix.IPPROTO_IPV6, unix.IPV6_PKTINFO
		*(*unix.Inet6Pktinfo)(data) = unix.Inet6Pktinfo{Addr: via.As16()}
	}
	h.SetLen(unix.CmsgLen(size))
	return b.bytes[:unix.CmsgSpace(size)]
}
