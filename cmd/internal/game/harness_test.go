package game_test

import (
	"container/heap"
	"net/netip"
	"slices"
	"testing"
	"time"

	"github.com/disparity/disparity/cmd/internal/game"
	"github.com/disparity/disparity/cmd/internal/game/client"
	"github.com/disparity/disparity/cmd/internal/game/server"
	"github.com/disparity/disparity/cmd/internal/game/world"
	"github.com/disparity/disparity/cmd/internal/netcode"
	"github.com/disparity/disparity/logformat"
	"github.com/disparity/disparity/probe"
	"github.com/disparity/disparity/proxy/impair"
)

const ms = time.Millisecond

// A match is a server and its clients on a virtual clock. The server's clock is the match's.
type match struct {
	testing.TB
	now      time.Duration
	settings game.Settings
	server   *server.Server
	hub      *station
	stations []*station
	byAddr   map[netip.AddrPort]*station
	shots    []server.Shot
	host     *station

	inFlight datagrams
	spare    [][]byte
	sent     int
	largest  int
	tamper   func(datagram []byte) []byte // makes an extra copy of each datagram
	discard  bool                         // records are made but not kept
}

type station struct {
	*client.Client
	match       *match
	node        game.Node
	name        string
	addr        netip.AddrPort
	offset      time.Duration // of its clock
	up, down    *impair.Path
	frozenUntil time.Duration
	header      probe.Header
	records     []logformat.Record
}

func (s *station) Write(r *logformat.Record) error {
	if !s.match.discard {
		s.records = append(s.records, *r)
	}
	return nil
}

type datagram struct {
	at   time.Duration
	n    int
	from netip.AddrPort
	to   *station
	data []byte
}

type datagrams []datagram

func (d datagrams) Len() int      { return len(d) }
func (d datagrams) Swap(i, j int) { d[i], d[j] = d[j], d[i] }
func (d datagrams) Less(i, j int) bool {
	return d[i].at < d[j].at || d[i].at == d[j].at && d[i].n < d[j].n
}
func (d *datagrams) Push(any) {}
func (d *datagrams) Pop() any { return nil }

// settings returns the defaults, changed by pairs of key and value.
func settings(t testing.TB, pairs ...string) game.Settings {
	t.Helper()
	s := game.Defaults()
	for pair := range slices.Chunk(pairs, 2) {
		if err := s.Set(pair[0], pair[1]); err != nil {
			t.Fatal(err)
		}
	}
	return s
}

func newMatch(t testing.TB, pairs ...string) *match {
	t.Helper()
	return newMatchWith(t, server.Config{Settings: settings(t, pairs...)})
}

func newMatchWith(t testing.TB, config server.Config) *match {
	t.Helper()
	m := &match{TB: t, settings: config.Settings, byAddr: map[netip.AddrPort]*station{}}
	m.hub = &station{match: m, name: server.Node, addr: netip.MustParseAddrPort("10.0.0.1:7777")}
	m.host = &station{match: m, name: "host"}
	config.Session, config.Probe = "test", probe.Into(m.hub, nil)
	config.Host = m.host.config("buffered,reconcile")
	config.OnShot = func(s server.Shot) { m.shots = append(m.shots, s) }
	var err error
	m.server, err = server.New(config, func(to netip.AddrPort, data []byte) {
		if s := m.byAddr[to]; s != nil {
			m.post(s.down, m.hub.addr, s, data)
		}
	})
	if err != nil {
		t.Fatal(err)
	}
	m.hub.node, m.stations = m.server, []*station{m.hub}
	m.server.Advance(0)
	return m
}

// config returns a client's configuration. With no methods it has no log either.
func (s *station) config(methods string) client.Config {
	config := client.Config{Settings: s.match.settings, Name: s.name, Server: s.match.hub.addr}
	if methods == "" {
		return config
	}
	var err error
	if config.Methods, err = netcode.ParseList(methods); err != nil {
		s.match.Fatal(err)
	}
	config.Open = func(j client.Joined) (*probe.Probe, error) {
		s.header = j.Header
		return probe.Into(s, nil), nil
	}
	return config
}

func delay(d time.Duration) impair.Link { return impair.Symmetric(impair.Settings{Delay: d}) }

// join starts a client, whose clock is hours away from everyone else's.
func (m *match) join(name, methods string, link impair.Link, change ...func(*client.Config)) *station {
	m.Helper()
	n := len(m.stations)
	s := &station{
		match: m, name: name, addr: netip.AddrPortFrom(netip.MustParseAddr("10.0.0.2"), uint16(n)),
		offset: time.Duration(2*n-3) * time.Hour,
		up:     impair.NewPath(link, 1, name, impair.Up), down: impair.NewPath(link, 1, name, impair.Down),
	}
	config := s.config(methods)
	for _, f := range change {
		f(&config)
	}
	var err error
	if s.Client, err = client.New(config, func(_ netip.AddrPort, data []byte) { m.post(s.up, s.addr, m.hub, data) }); err != nil {
		m.Fatal(err)
	}
	s.node, m.stations, m.byAddr[s.addr] = s.Client, append(m.stations, s), s
	s.Advance(m.now + s.offset)
	return s
}

func (m *match) post(path *impair.Path, from netip.AddrPort, to *station, data []byte) {
	m.largest = max(m.largest, len(data))
	fate := path.Send(m.now, len(data))
	if fate.Drop != "" {
		return
	}
	if m.tamper != nil {
		m.enqueue(fate.At, from, to, m.tamper(slices.Clone(data)))
	}
	fate.Damage(m.enqueue(fate.At, from, to, data))
	if fate.Duplicated {
		m.enqueue(fate.CopyAt, from, to, data)
	}
}

func (m *match) enqueue(at time.Duration, from netip.AddrPort, to *station, data []byte) []byte {
	var buffer []byte
	if n := len(m.spare); n > 0 {
		buffer, m.spare = m.spare[n-1], m.spare[:n-1]
	}
	m.sent++
	buffer = append(buffer[:0], data...)
	m.inFlight = append(m.inFlight, datagram{max(at, to.frozenUntil), m.sent, from, to, buffer})
	heap.Fix(&m.inFlight, len(m.inFlight)-1)
	return buffer
}

func (m *match) deliver() {
	d, last := m.inFlight[0], len(m.inFlight)-1
	m.inFlight[0], m.inFlight = m.inFlight[last], m.inFlight[:last]
	heap.Fix(&m.inFlight, 0)
	if d.to.frozenUntil > m.now {
		m.enqueue(d.to.frozenUntil, d.from, d.to, d.data)
	} else {
		d.to.node.Receive(m.now+d.to.offset, d.from, d.data)
	}
	m.spare = append(m.spare, d.data)
}

func (m *match) run(d time.Duration) {
	for end := m.now + d; ; {
		next, due := end, (*station)(nil)
		for _, s := range m.stations {
			if wake := s.node.Wake(); wake != game.Never && max(wake-s.offset, s.frozenUntil) < next {
				next, due = max(wake-s.offset, s.frozenUntil), s
			}
		}
		switch {
		case len(m.inFlight) > 0 && m.inFlight[0].at <= next:
			m.now = max(m.now, m.inFlight[0].at)
			m.deliver()
		case due != nil:
			m.now = max(m.now, next)
			due.node.Advance(m.now + due.offset)
		default:
			m.now = end
			return
		}
	}
}

// timeOf returns the match's time at one of the station's records.
func (s *station) timeOf(r logformat.Record) time.Duration {
	return time.Duration(r.TimeMicros)*time.Microsecond - s.offset
}

// find returns the station's records of a type from a time on, by one method if any is named.
func (s *station) find(kind logformat.Type, method string, from time.Duration) []logformat.Record {
	var found []logformat.Record
	for i := range s.records {
		if r := &s.records[i]; r.Type == kind && (method == "" || r.Method == method) && s.timeOf(*r) >= from {
			found = append(found, *r)
		}
	}
	return found
}

func position(r logformat.Record) world.Vec { return world.Vec{X: r.X, Y: r.Y} }

// errors returns how far each of a client's samples by a method is from the server's track at that instant.
func (s *station) errors(method string, from time.Duration) []float64 {
	s.match.Helper()
	tracks := map[string][]logformat.Record{}
	for _, r := range s.match.hub.find(logformat.Sample, "", 0) {
		tracks[r.Entity] = append(tracks[r.Entity], r)
	}
	var distances []float64
	for _, r := range s.find(logformat.Sample, method, from) {
		track, at := tracks[r.Entity], s.timeOf(r).Microseconds()
		i, _ := slices.BinarySearchFunc(track, at, func(r logformat.Record, at int64) int { return int(r.TimeMicros - at) })
		if i > 0 && i < len(track) && track[i].TimeMicros-track[i-1].TimeMicros < 1e6 {
			a, b := track[i-1], track[i]
			truth := position(a).Lerp(position(b), float64(at-a.TimeMicros)/float64(b.TimeMicros-a.TimeMicros))
			distances = append(distances, truth.Distance(position(r)))
		}
	}
	if len(distances) == 0 {
		s.match.Fatalf("%s drew nothing by %s", s.name, method)
	}
	return distances
}

// lags returns by how many milliseconds each sample by a method claims to trail the server's present.
func (s *station) lags(method string, from time.Duration) []float64 {
	var lags []float64
	for _, r := range s.find(logformat.Sample, method, from) {
		lags = append(lags, 1000*(s.timeOf(r).Seconds()-(r.ViewTick/s.match.settings.TickRate)))
	}
	if len(lags) == 0 {
		s.match.Fatalf("%s drew nothing by %s", s.name, method)
	}
	return lags
}

func mean(xs []float64) (sum float64) {
	for _, x := range xs {
		sum += x
	}
	return sum / float64(len(xs))
}
