// Package live runs a server or client of the reference game on a real socket and a real clock.
package live

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"time"

	"github.com/disparity/disparity/cmd/internal/game"
	"github.com/disparity/disparity/cmd/internal/game/wire"
	"github.com/disparity/disparity/probe/clock"
)

const (
	backlog      = 4096    // datagrams read but not yet handled
	socketBuffer = 1 << 20 // bytes

	hitch           = 50 * time.Millisecond // waking this late means that the whole process stood still
	readerHeadStart = 2 * time.Millisecond
)

// Sender returns the game.Send for a node that will run on conn.
func Sender(conn *net.UDPConn) game.Send {
	return func(to netip.AddrPort, datagram []byte) {
		_, _ = conn.WriteToUDPAddrPort(datagram, to) // a failed send is a lost packet, which the protocol survives
	}
}

// Socket opens a client's socket, on the address by which this machine reaches
// server. That makes its LocalAddr the one that a proxy or the server sees.
func Socket(server netip.AddrPort) (*net.UDPConn, error) {
	route, err := net.DialUDP("udp", nil, net.UDPAddrFromAddrPort(server)) // sends nothing
	if err != nil {
		return nil, fmt.Errorf("cannot reach %v: %w", server, err)
	}
	local := netip.MustParseAddrPort(route.LocalAddr().String()).Addr()
	if err := route.Close(); err != nil {
		return nil, err
	}
	return net.ListenUDP("udp", net.UDPAddrFromAddrPort(netip.AddrPortFrom(local, 0)))
}

// Run drives node until it is done or ctx ends, and then stops it and closes
// conn. It returns the node's error; the end of ctx is none. The clock must be
// the one that the node's probe syncs.
func Run(ctx context.Context, node game.Node, conn *net.UDPConn, local clock.Clock) error {
	_ = conn.SetReadBuffer(socketBuffer) // the system may grant less, which only matters in a hitch
	r := startReader(conn, local)
	defer r.close()

	now := local.Now()
	node.Advance(now)
	receive := func(p *packet) {
		now = max(now, p.at) // it may have been read just before the last Advance
		node.Receive(now, p.from, p.data[:p.size])
		r.free <- p
	}
	timer := time.NewTimer(0)
	defer timer.Stop()
	for wake := node.Wake(); wake != game.Never; wake = node.Wake() {
		timer.Reset(wake - local.Now())
		select {
		case <-ctx.Done():
			node.Stop(local.Now())
			return node.Err()
		case p := <-r.full:
			receive(p)
		case <-timer.C:
		}
		if local.Now()-wake > hitch {
			time.Sleep(readerHeadStart) // the reader was stalled too, and the socket is full of news
		}
		for range len(r.full) { // what has arrived comes before what is due
			receive(<-r.full)
		}
		now = local.Now()
		node.Advance(now)
	}
	return node.Err()
}

type packet struct {
	at   time.Duration
	from netip.AddrPort
	size int
	data [wire.MaxDatagram]byte // anything that fills it is too long, and fails to decode
}

// A reader stamps datagrams as they arrive, whatever the node is busy with.
type reader struct {
	conn       *net.UDPConn
	free, full chan *packet
	quit, done chan struct{}
}

func startReader(conn *net.UDPConn, local clock.Clock) *reader {
	r := &reader{
		conn: conn, free: make(chan *packet, backlog), full: make(chan *packet, backlog),
		quit: make(chan struct{}), done: make(chan struct{}),
	}
	go r.read(local)
	return r
}

func (r *reader) read(local clock.Clock) {
	defer close(r.done)
	for made := 0; ; {
		if len(r.free) == 0 && made < backlog {
			r.free <- new(packet)
			made++
		}
		var p *packet
		select {
		case p = <-r.free:
		case <-r.quit:
			return
		}
		var err error
		p.size, p.from, err = r.conn.ReadFromUDPAddrPort(p.data[:])
		switch {
		case errors.Is(err, net.ErrClosed):
			return
		case err != nil: // about one datagram: too long, or an earlier one unreachable
			r.free <- p
		default:
			p.at = local.Now()
			r.full <- p
		}
	}
}

func (r *reader) close() {
	close(r.quit)
	_ = r.conn.Close() // a UDP socket has nothing to flush
	<-r.done
}
