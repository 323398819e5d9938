package udp

import (
	"errors"
	"net"
	"net/netip"
)

// An endpoint is what both paths know of an open socket.
type endpoint struct {
	receiver  Receiver
	addr      netip.AddrPort
	dialled   bool
	buffer    int
	overflows uint32 // the kernel's count, as last passed on
	closed    bool
}

func (e *endpoint) Addr() netip.AddrPort { return e.addr }
func (e *endpoint) Buffer() int          { return e.buffer }

// noteOverflows takes a reading of the kernel's running count, which wraps.
func (e *endpoint) noteOverflows(total uint32) {
	if more := int32(total - e.overflows); total != 0 && more > 0 {
		e.overflows = total
		e.receiver.Overflowed(int(more))
	}
}

func family(addr netip.AddrPort) string {
	if addr.Addr().Is4() {
		return "udp4"
	}
	return "udp6"
}

func listen(addr netip.AddrPort, r Receiver) (*net.UDPConn, endpoint, error) {
	conn, err := net.ListenUDP(family(addr), net.UDPAddrFromAddrPort(addr))
	if err != nil {
		return nil, endpoint{}, err
	}
	return prepare(conn, endpoint{receiver: r})
}

func dial(target netip.AddrPort, r Receiver) (*net.UDPConn, endpoint, error) {
	conn, err := net.DialUDP(family(target), nil, net.UDPAddrFromAddrPort(target))
	if err != nil {
		return nil, endpoint{}, err
	}
	if localAddr(conn) == target {
		// The server is down and the kernel picked its port, so the socket would
		// answer itself. Holding it while dialling again forces another.
		defer conn.Close() //nolint:errcheck // never used
		return dial(target, r)
	}
	return prepare(conn, endpoint{receiver: r, dialled: true})
}

func localAddr(conn *net.UDPConn) netip.AddrPort {
	addr := conn.LocalAddr().(*net.UDPAddr).AddrPort()
	return netip.AddrPortFrom(addr.Addr().Unmap(), addr.Port())
}

func prepare(conn *net.UDPConn, e endpoint) (*net.UDPConn, endpoint, error) {
	e.addr = localAddr(conn)
	// Linux grants what it can; other systems refuse a size that is too large.
	e.buffer = BufferSize
	for conn.SetReadBuffer(e.buffer) != nil && e.buffer > maxDatagram {
		e.buffer /= 2
	}
	_ = conn.SetWriteBuffer(e.buffer) // if it stays small, failed sends are counted

	err := control(conn, func(fd uintptr) error {
		e.buffer = watchBuffer(fd, e.buffer)
		if e.addr.Addr().IsUnspecified() {
			return reportVia(fd, e.addr.Addr().Is6())
		}
		return nil
	})
	if err != nil {
		return nil, endpoint{}, errors.Join(err, conn.Close())
	}
	return conn, e, nil
}

// control calls f with the connection's descriptor.
func control(conn *net.UDPConn, f func(fd uintptr) error) error {
	raw, err := conn.SyscallConn()
	if err != nil {
		return err
	}
	var inner error
	if err := raw.Control(func(fd uintptr) { inner = f(fd) }); err != nil {
		return err
	}
	return inner
}

// ancillary is what the kernel tells of a datagram besides its payload. Zero is not told.
type ancillary struct {
	via       netip.Addr
	stamp     int64 // Unix nanoseconds of arrival
	overflows uint32
}

// An ancillaryBuffer has room, and the alignment, for all control messages of one datagram.
type ancillaryBuffer struct {
	_     [0]uint64
	bytes [128]byte
}
