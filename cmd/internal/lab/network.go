package lab

import (
	"container/heap"
	"net/netip"
	"time"

	"github.com/disparity/disparity/cmd/internal/game"
	"github.com/disparity/disparity/logformat"
	"github.com/disparity/disparity/probe"
	"github.com/disparity/disparity/proxy/impair"
)

// firstPort is the server's pretend port. The clients' follow it.
const firstPort = 7777

// A network drives a server and its clients on a virtual clock, with a link
// between the server and each client.
type network struct {
	now       time.Duration
	stations  []*station // the server first
	packetLog *probe.Probe

	events    eventQueue
	scheduled uint64   // events ever, to keep ties in order
	spare     []*event // with their buffers, for reuse
}

// A station is a node and its place in the network. Times are the network's.
type station struct {
	name   string
	node   game.Node
	addr   netip.AddrPort
	origin time.Duration // the node's clock, less the network's

	link  impair.Link
	paths [2]*impair.Path // by direction; nil for the server

	wake        time.Duration // wake events for any other time are stale
	frozenUntil time.Duration
}

// add places a station that is first advanced at start.
func (n *network) add(name string, origin, start time.Duration) *station {
	s := &station{
		name: name, origin: origin, wake: start,
		addr: netip.AddrPortFrom(netip.AddrFrom4([4]byte{127, 0, 0, 1}), uint16(firstPort+len(n.stations))),
	}
	n.stations = append(n.stations, s)
	n.schedule(start, wakeUp, s)
	return s
}

func (n *network) stationAt(addr netip.AddrPort) *station { return n.stations[addr.Port()-firstPort] }

func (n *network) stationNamed(name string) *station {
	for _, s := range n.stations {
		if s.name == name {
			return s
		}
	}
	return nil
}

func (s *station) connect(link impair.Link, seed uint64) {
	s.link = link
	for _, dir := range []impair.Direction{impair.Up, impair.Down} {
		s.paths[dir] = impair.NewPath(link, seed, s.name, dir)
	}
}

func (s *station) setLink(link impair.Link) {
	s.paths[impair.Up].Set(link.Up)
	s.paths[impair.Down].Set(link.Down)
}

// send puts a datagram on a client's link.
func (n *network) send(client *station, dir impair.Direction, datagram []byte) {
	fate := client.paths[dir].Send(n.now, len(datagram))
	if n.packetLog != nil {
		packet := probe.Packet{Client: client.name, Dir: logformat.Direction(dir.String()), Bytes: len(datagram), Drop: string(fate.Drop)}
		if fate.Drop == "" {
			packet.Delay = fate.At - n.now
		}
		n.packetLog.At(n.now).Packet(packet)
		if fate.Drop == "" && fate.Duplicated { // as the proxy logs it
			packet.Delay = fate.CopyAt - n.now
			n.packetLog.At(n.now).Packet(packet)
		}
	}
	if fate.Drop != "" {
		return
	}

	from, to := client, n.stations[0]
	if dir == impair.Down {
		from, to = to, from
	}
	deliver := func(at time.Duration) {
		e := n.schedule(at, arrival, to)
		e.from, e.datagram = from.addr, append(e.datagram[:0], datagram...)
		fate.Damage(e.datagram)
	}
	deliver(fate.At)
	if fate.Duplicated {
		deliver(fate.CopyAt)
	}
}

// at has do called at a time.
func (n *network) at(t time.Duration, do func()) { n.schedule(t, action, nil).do = do }

// runUntil handles every event before end.
func (n *network) runUntil(end time.Duration) {
	for len(n.events) > 0 && n.events[0].at < end {
		e := heap.Pop(&n.events).(*event)
		n.now = e.at
		n.handle(e)
	}
	n.now = end
}

func (n *network) handle(e *event) {
	s := e.to
	switch {
	case e.kind == action:
		e.do()
	case e.kind == wakeUp && e.at != s.wake:
	case n.now < s.frozenUntil: // it waits, as a datagram does in the socket's buffer
		e.at = s.frozenUntil
		if e.kind == wakeUp {
			s.wake = e.at
		}
		heap.Push(&n.events, e)
		return
	case e.kind == arrival:
		s.node.Receive(n.now+s.origin, e.from, e.datagram)
		n.rewake(s)
	default:
		s.wake = game.Never
		s.node.Advance(n.now + s.origin)
		n.rewake(s)
	}
	n.spare = append(n.spare, e)
}

func (n *network) rewake(s *station) {
	wake := s.node.Wake()
	if wake == game.Never {
		return
	}
	if wake = max(wake-s.origin, n.now); wake != s.wake {
		s.wake = wake
		n.schedule(wake, wakeUp, s)
	}
}

func (n *network) schedule(at time.Duration, kind eventKind, to *station) *event {
	var e *event
	if last := len(n.spare) - 1; last >= 0 {
		e, n.spare = n.spare[last], n.spare[:last]
	} else {
		e = new(event)
	}
	n.scheduled++
	e.at, e.kind, e.number, e.to = at, kind, n.scheduled, to
	heap.Push(&n.events, e)
	return e
}

// At one instant, events are handled in the order of their kinds: as on real
// sockets, what has arrived comes before what is due.
type eventKind uint8

const (
	action eventKind = iota
	arrival
	wakeUp
)

type event struct {
	at     time.Duration
	kind   eventKind
	number uint64

	to       *station
	from     netip.AddrPort
	datagram []byte
	do       func()
}

// An eventQueue is a heap with the earliest event first.
type eventQueue []*event

func (q eventQueue) Len() int      { return len(q) }
func (q eventQueue) Swap(i, j int) { q[i], q[j] = q[j], q[i] }
func (q *eventQueue) Push(e any)   { *q = append(*q, e.(*event)) }

func (q eventQueue) Less(i, j int) bool {
	a, b := q[i], q[j]
	if a.at != b.at {
		return a.at < b.at
	}
	if a.kind != b.kind {
		return a.kind < b.kind
	}
	return a.number < b.number
}

func (q *eventQueue) Pop() any {
	last := len(*q) - 1
	e := (*q)[last]
	*q = (*q)[:last]
	return e
}
