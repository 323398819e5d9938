package lab

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/netip"
	"time"

	"github.com/disparity/disparity/analyze"
	"github.com/disparity/disparity/cmd/internal/game/client"
	"github.com/disparity/disparity/cmd/internal/game/server"
	"github.com/disparity/disparity/logformat"
	"github.com/disparity/disparity/probe"
	"github.com/disparity/disparity/probe/clock"
	"github.com/disparity/disparity/proxy/impair"
)

// A Fault is trouble planted in a simulated match.
type Fault struct {
	Node    string // a player's name, or "server"
	At, For time.Duration

	// Link replaces the player's link meanwhile. If it is nil, the node stops running instead.
	Link *impair.Link
}

const (
	// joinSpread is the time over which the clients start.
	joinSpread = 50 * time.Millisecond
	// referenceStart is the Unix time at which every simulated match begins: the start of 2026.
	referenceStart = 1_767_225_600 * time.Second
)

// Simulate plays a match on a virtual clock, as fast as one core allows. The same
// match and faults always give the same logs, to the byte.
func Simulate(ctx context.Context, m Match, faults ...Fault) (*Record, error) {
	if err := m.validate(); err != nil {
		return nil, err
	}
	s := &simulation{match: &m, record: &Record{}}
	err := s.setUp()
	if err == nil {
		err = s.plant(faults)
	}
	if err == nil {
		err = s.run(ctx)
	}
	for _, closeLog := range s.closers {
		err = errors.Join(err, closeLog())
	}
	if err != nil {
		return nil, err
	}
	return s.record, nil
}

type simulation struct {
	match   *Match
	record  *Record
	network network
	clients []*client.Client // in the order of network.stations[1:]
	closers []func() error
}

func (s *simulation) setUp() error {
	m, n := s.match, &s.network
	var err error
	if n.packetLog, err = m.openPacketLog(s.opener(0)); err != nil {
		return err
	}

	// Each node's clock has an origin of its own, so that none can lean on another's.
	dice := rand.New(rand.NewPCG(m.Seed, 0))
	origin := func() time.Duration { return time.Duration(dice.Int64N(3600e6)) * time.Microsecond }

	host := n.add(server.Node, origin(), 0)
	config, err := m.serverConfig(s.record, s.opener(host.origin))
	if err != nil {
		return err
	}
	if host.node, err = server.New(config, func(to netip.AddrPort, datagram []byte) { n.send(n.stationAt(to), impair.Down, datagram) }); err != nil {
		return err
	}

	for _, p := range m.guests() {
		guest := n.add(p.Name, origin(), time.Duration(dice.Int64N(int64(joinSpread))))
		guest.connect(p.Link, m.Seed)
		config := m.clientConfig(p, s.opener(guest.origin))
		config.Server, config.Addr = host.addr, guest.addr.String()
		c, err := client.New(config, func(_ netip.AddrPort, datagram []byte) { n.send(guest, impair.Up, datagram) })
		if err != nil {
			return err
		}
		guest.node, s.clients = c, append(s.clients, c)
	}
	return nil
}

// opener starts logs for a node whose clock is origin ahead of the network's.
func (s *simulation) opener(origin time.Duration) opener {
	local := clock.Func(func() time.Duration { return s.network.now + origin })
	return func(header probe.Header) (*probe.Probe, error) {
		log := analyze.NewLog(header)
		s.record.logs = append(s.record.logs, log)
		var sink logformat.Sink = log
		closeFile := func() error { return nil }
		if s.match.Dir != "" {
			path := s.match.logPath(header.Node)
			file, err := logformat.Create(path, header)
			if err != nil {
				return nil, err
			}
			sink, closeFile, s.record.Files = bothSinks{log, file}, file.Close, append(s.record.Files, path)
		}

		p := probe.Into(sink, local)
		sync := func() { p.Sync(clock.Exchange{At: local.Now(), Offset: referenceStart - origin, Source: "virtual"}) }
		sync()
		s.closers = append(s.closers, func() error {
			sync()
			if err := p.Close(); err != nil {
				_ = closeFile() // it would only repeat err
				return err
			}
			return closeFile()
		})
		return p, nil
	}
}

type bothSinks [2]logformat.Sink

func (b bothSinks) Write(r *logformat.Record) error {
	if err := b[0].Write(r); err != nil {
		return err
	}
	return b[1].Write(r)
}

func (s *simulation) plant(faults []Fault) error {
	for _, f := range faults {
		at := s.network.stationNamed(f.Node)
		switch {
		case at == nil || f.Link != nil && at.paths[impair.Up] == nil:
			return fmt.Errorf("a fault is planted at %q, which has no link or is not in the match", f.Node)
		case f.Link == nil:
			s.network.at(f.At, func() { at.frozenUntil = max(at.frozenUntil, f.At+f.For) })
		default:
			s.network.at(f.At, func() { at.setLink(*f.Link) })
			s.network.at(f.At+f.For, func() { at.setLink(at.link) })
		}
	}
	return nil
}

func (s *simulation) run(ctx context.Context) error {
	n := &s.network
	for n.now < s.match.Duration {
		if err := ctx.Err(); err != nil {
			return err
		}
		n.runUntil(min(n.now+time.Second, s.match.Duration))
	}
	for _, at := range n.stations {
		at.node.Stop(n.now + at.origin)
	}
	for i, c := range s.clients {
		if err := outcome(n.stations[i+1].name, c); err != nil {
			return err
		}
	}
	return n.stations[0].node.Err()
}
