package lab

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"sync"
	"time"

	"github.com/disparity/disparity/cmd/internal/game/client"
	"github.com/disparity/disparity/cmd/internal/game/live"
	"github.com/disparity/disparity/cmd/internal/game/server"
	"github.com/disparity/disparity/probe"
	"github.com/disparity/disparity/probe/clock"
	"github.com/disparity/disparity/proxy"
)

// Beyond this share of missed ticks, the figures describe the machine as well as the network.
const tolerableMissedTicks = 0.02

var anyLoopbackPort = net.UDPAddrFromAddrPort(netip.MustParseAddrPort("127.0.0.1:0"))

// Play plays a match in real time: time source, server, proxy and bots, each on a
// loopback socket of its own. The match needs a Dir. If ctx ends first, the match
// ends early and in order, which is no error.
func Play(ctx context.Context, m Match) (*Record, error) {
	if err := m.validate(); err != nil {
		return nil, err
	}
	r := &rig{match: &m, record: &Record{}}
	err := r.setUp()
	if err == nil {
		err = r.run(ctx)
	}
	if err = errors.Join(err, r.tearDown()); err != nil {
		return nil, err
	}
	slices.Sort(r.record.Files)
	return r.record, nil
}

// A rig is the real sockets and goroutines of one match.
type rig struct {
	match      *Match
	timeSource *net.UDPConn
	server     *server.Server
	proxy      *proxy.Proxy
	clients    []*client.Client
	sockets    []*net.UDPConn // the server's, then the clients'

	mu     sync.Mutex // clients open their logs when they have joined
	record *Record
	probes []*probe.Probe
}

func (r *rig) setUp() (err error) {
	m := r.match
	if r.timeSource, err = net.ListenUDP("udp", anyLoopbackPort); err != nil {
		return err
	}
	go func() { r.warn(clock.Responder{}.Serve(r.timeSource)) }()

	for range 1 + len(m.guests()) {
		socket, err := net.ListenUDP("udp", anyLoopbackPort)
		if err != nil {
			return err
		}
		r.sockets = append(r.sockets, socket)
	}
	config, err := m.serverConfig(r.record, r.open)
	if err != nil {
		return err
	}
	config.Secret = live.Secret()
	if r.server, err = server.New(config, live.Sender(r.sockets[0])); err != nil {
		return err
	}
	if err := r.startProxy(); err != nil {
		return err
	}

	for i, p := range m.guests() {
		socket := r.sockets[i+1]
		config := m.clientConfig(p, r.open)
		config.Server, config.Addr = r.proxy.Addr(0), socket.LocalAddr().String()
		c, err := client.New(config, live.Sender(socket))
		if err != nil {
			return err
		}
		r.clients = append(r.clients, c)
	}
	return nil
}

func (r *rig) startProxy() (err error) {
	config := proxy.Config{
		Routes: []proxy.Route{{Target: r.sockets[0].LocalAddr().String()}},
		Seed:   r.match.Seed,
		Warn:   func(message string) { r.warn(errors.New(message)) },
	}
	for i, p := range r.match.guests() {
		port := r.sockets[i+1].LocalAddr().(*net.UDPAddr).AddrPort().Port()
		config.Clients = append(config.Clients, proxy.Client{Name: p.Name, Link: p.Link, Port: port})
	}
	if config.Log, err = r.match.openPacketLog(r.open); err != nil {
		return err
	}
	r.proxy, err = proxy.Start(config)
	return err
}

func (r *rig) open(header probe.Header) (*probe.Probe, error) {
	path := r.match.logPath(header.Node)
	p, err := probe.Start(probe.Config{Header: header, Path: path, NTP: r.timeSource.LocalAddr().String(), Warn: r.warn})
	if err != nil {
		return nil, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.probes, r.record.Files = append(r.probes, p), append(r.record.Files, path)
	return p, nil
}

func (r *rig) warn(err error) {
	if err == nil {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.record.Warnings = append(r.record.Warnings, err.Error())
}

func (r *rig) run(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, r.match.Duration)
	defer cancel()

	// The server outlasts the clients by a moment, so that their last frames have a truth to meet.
	serverCtx, stopServer := context.WithCancel(context.WithoutCancel(ctx))
	defer stopServer()
	served := make(chan error, 1)
	go func() { served <- live.Run(serverCtx, r.server, r.sockets[0], clock.System()) }()

	var playing sync.WaitGroup
	for i, c := range r.clients {
		playing.Go(func() {
			if live.Run(ctx, c, r.sockets[i+1], clock.System()) != nil {
				cancel() // outcome says why
			}
		})
	}
	playing.Wait()
	<-ctx.Done()
	time.AfterFunc(2*r.match.Settings.Tick(), stopServer)
	if err := <-served; err != nil {
		return err
	}

	if stats := r.server.Stats(); float64(stats.MissedTicks) > tolerableMissedTicks*float64(stats.Ticks) {
		r.warn(fmt.Errorf("the server ran %d of %d ticks late: this machine is too busy for exact figures", stats.MissedTicks, stats.Ticks))
	}
	for i, p := range r.match.guests() {
		if err := outcome(p.Name, r.clients[i]); err != nil {
			return err
		}
	}
	return nil
}

func (r *rig) tearDown() error {
	if r.proxy != nil {
		r.proxy.Close()
	}
	var err error
	for _, p := range r.probes {
		err = errors.Join(err, p.Close())
	}
	for _, socket := range append(r.sockets, r.timeSource) {
		if socket != nil {
			_ = socket.Close() // a node that ran has closed its own already
		}
	}
	return err
}
