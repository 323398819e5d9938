package proxy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"time"

	"github.com/disparity/disparity/probe"
	"github.com/disparity/disparity/proxy/impair"
	"github.com/disparity/disparity/proxy/internal/udp"
)

// A route is an open [Route].
type route struct {
	Route
	relay     *relay
	number    int // counted from 1
	listeners []*listener

	targets  []netip.AddrPort // what Target resolves to; new clients take the first
	arrivals int

	heardClient, heardServer bool
	firstSent                time.Duration // to the server; udp.Never until then
}

func (rt *route) addr() netip.AddrPort { return rt.listeners[0].socket.Addr() }

// A listener is a route's socket on one address.
type listener struct {
	route   *route
	socket  udp.Socket
	clients map[udp.Peer]*client
}

func (r *relay) openRoutes(ctx context.Context, lookUp resolver) error {
	r.Lock()
	defer r.Unlock()
	for i, config := range r.config.Routes {
		rt := &route{Route: config, relay: r, number: i + 1, firstSent: udp.Never}
		rt.Listen = cmp.Or(rt.Listen, "127.0.0.1:0")
		r.routes = append(r.routes, rt)
		if err := rt.listen(ctx, lookUp); err != nil {
			return &ListenError{Address: rt.Listen, Err: err}
		}
	}
	for _, rt := range r.routes {
		var err error
		if rt.targets, err = rt.resolveTarget(ctx, lookUp); err != nil {
			return err
		}
	}
	return nil
}

// listen opens a socket on each address that Listen stands for, all on one port.
func (rt *route) listen(ctx context.Context, lookUp resolver) error {
	addrs, err := resolveListen(ctx, rt.Listen, lookUp)
	if err != nil {
		return err
	}
	var unavailable error
	for _, addr := range addrs {
		if len(rt.listeners) > 0 {
			addr = netip.AddrPortFrom(addr.Addr(), rt.addr().Port())
		}
		l := &listener{route: rt, clients: map[udp.Peer]*client{}}
		switch l.socket, err = rt.relay.network.Listen(addr, l); {
		case err == nil:
			rt.listeners = append(rt.listeners, l)
			rt.relay.warnOfSmallBuffer(l.socket.Buffer())
		case udp.IsInUse(err) && addrs[0].Port() != 0:
			return err
		default: // such as ::1 on a machine without IPv6; the other addresses serve
			unavailable = cmp.Or(unavailable, err)
		}
	}
	if len(rt.listeners) == 0 {
		return unavailable
	}
	return nil
}

// Receive takes a packet from a client.
func (l *listener) Receive(d *udp.Datagram) {
	r, c := l.route.relay, l.clients[d.From]
	l.route.heardClient = true
	if c == nil || c.upstream == nil {
		var err error
		if c, err = l.connect(c, d); err != nil {
			r.warnOfRefusedClient(err)
			r.unassigned[impair.Up].count(len(d.Payload))
			r.unassigned[impair.Up].dropped[dropLimit]++
			r.log(d.Arrived, impair.Up, probe.Packet{Addr: d.From.Addr.String(), Bytes: len(d.Payload), Drop: causeNames[dropLimit]})
			return
		}
	}
	r.admit(c, impair.Up, d.Payload, d.Arrived)
}

var (
	errTooManyClients = errors.New("the limit on clients is reached: raise it with --max-clients, or lower --idle-timeout")
	errLoop           = errors.New("it is this proxy, so the target leads back here: point the target at the game's server")
)

// connect gives a socket towards the server to a dormant client, or with nil to a new one.
func (l *listener) connect(c *client, d *udp.Datagram) (*client, error) {
	r := l.route.relay
	switch {
	case r.ownAddrs[d.From.Addr]:
		return nil, errLoop
	case r.live.Len() >= r.config.MaxClients:
		return nil, errTooManyClients
	}
	up, err := r.dial(l.route.targets[0])
	if err != nil {
		return nil, fmt.Errorf("%w (if descriptors ran out, raise ulimit -n)", err)
	}
	if c == nil {
		c = l.newClient(d.From, d.Arrived)
	} else {
		r.dormant.Remove(c.place)
	}
	c.attach(up, d.Arrived)
	c.place = r.live.PushBack(c)
	r.nextSweep = min(r.nextSweep, d.Arrived+sweepEvery)
	return c, nil
}

// Refused is not about the server here: a client has gone, and will time out.
func (l *listener) Refused() {}

// Overflowed counts packets whose senders are unknown.
func (l *listener) Overflowed(count int) { l.route.relay.unassigned[impair.Up].overflow(count) }
