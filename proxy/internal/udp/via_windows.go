package udp

import (
	"net/netip"
	"os"
	"unsafe"

	"golang.org/x/sys/windows"
)

const (
	headerSize = int(unsafe.Sizeof(windows.WSACMSGHDR{}))
	wordSize   = int(unsafe.Sizeof(uintptr(0)))
)

func aligned(n int) int { return (n + wordSize - 1) / wordSize * wordSize }

// reportVia asks to be told which address of ours each datagram was sent to.
func reportVia(fd uintptr, ipv6 bool) error {
	level, option := windows.IPPROTO_IP, windows.IP_PKTINFO
	if ipv6 {
		level, option = windows.IPPROTO_IPV6, windows.IPV6_PKTINFO
	}
	return os.NewSyscallError("setsockopt", windows.SetsockoptInt(windows.Handle(fd), level, option, 1))
}

func (b *ancillaryBuffer) parse(length int) (a ancillary) {
	for rest := b.bytes[:length]; len(rest) >= headerSize; {
		h := (*windows.WSACMSGHDR)(unsafe.Pointer(&rest[0]))
		if int(h.Len) < headerSize || int(h.Len) > len(rest) {
			break
		}
		switch data := rest[headerSize:h.Len]; { // both structures begin with the address
		case h.Level == windows.IPPROTO_IP && h.Type == windows.IP_PKTINFO && len(data) >= 4:
			a.via = netip.AddrFrom4([4]byte(data))
		case h.Level == windows.IPPROTO_IPV6 && h.Type == windows.IPV6_PKTINFO && len(data) >= 16:
			a.via = netip.AddrFrom16([16]byte(data))
		}
		rest = rest[min(len(rest), aligned(int(h.Len))):]
	}
	return a
}

// sendVia returns the control message that sends a datagram from via, or nil to let the kernel choose.
func (b *ancillaryBuffer) sendVia(via netip.Addr) []byte {
	if !via.IsGlobalUnicast() && !via.IsLoopback() && !via.IsLinkLocalUnicast() {
		return nil
	}
	h, data := (*windows.WSACMSGHDR)(unsafe.Pointer(&b.bytes)), unsafe.Pointer(&b.bytes[headerSize])
	if via.Is4() {
		*h = windows.WSACMSGHDR{Len: uintptr(headerSize) + unsafe.Sizeof(windows.IN_PKTINFO{}), Level: windows.IPPROTO_IP, Type: windows.IP_PKTINFO}
		*(*windows.IN_PKTINFO)(data) = windows.IN_PKTINFO{Addr: via.As4()}
	} else {
		*h = windows.WSACMSGHDR{Len: uintptr(headerSize) + unsafe.Sizeof(windows.IN6_PKTINFO{}), Level: windows.IPPROTO_IPV6, Type: windows.IPV6_PKTINFO}
		*(*windows.IN6_PKTINFO)(data) = windows.IN6_PKTINFO{Addr: via.As16()}
	}
	return b.bytes[:aligned(int(h.Len))]
}
