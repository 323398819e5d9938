package proxy

import (
	"container/list"
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/disparity/disparity/proxy/impair"
	"github.com/disparity/disparity/proxy/internal/udp"
)

// A client is one address that has sent to a listener.
type client struct {
	listener *listener
	peer     udp.Peer
	name     string
	addr     string // peer's, as text for the log
	order    int
	place    *list.Element // in the relay's live or dormant list

	profile  *profile
	override *impair.Link // set while running; never changed in place
	wasReset bool         // alone, so that its profile's override does not count

	// Its paths count time from joined, so that its fate does not depend on when it came.
	joined, lastActive time.Duration
	flows              [2]flow
	queuedBytes        int64

	upstream *upstream // nil while dormant
	retired  *upstream // the one before a change of address, kept for a while
	refusals int       // since the server last answered
	rebinding
}

// A flow is one direction of a client's traffic.
type flow struct {
	counters
	path *impair.Path
	link *impair.Link // whose settings the path has; nil on a timeline

	lastDue *packet // of those being released
}

func (c *client) relay() *relay { return c.listener.route.relay }

func clientsIn(lists ...*list.List) iter.Seq[*client] {
	return func(yield func(*client) bool) {
		for _, l := range lists {
			for e := l.Front(); e != nil; e = e.Next() {
				if !yield(e.Value.(*client)) {
					return
				}
			}
		}
	}
}

func (r *relay) clients() iter.Seq[*client] { return clientsIn(&r.live, &r.dormant) }

func (l *listener) newClient(peer udp.Peer, now time.Duration) *client {
	rt, r := l.route, l.route.relay
	r.arrivals++
	rt.arrivals++
	c := &client{listener: l, peer: peer, addr: peer.Addr.String(), order: r.arrivals, joined: now}
	c.profile = r.profiles[slices.IndexFunc(r.profiles, func(p *profile) bool { return p.matches(peer.Addr, rt) })]
	c.name = r.nameFor(c.profile, rt)
	for _, dir := range []impair.Direction{impair.Up, impair.Down} {
		path := impair.NewPath(impair.Link{}, r.config.Seed, c.name, dir)
		path.IPv6 = peer.Addr.Addr().Is6()
		c.flows[dir].path = path
	}
	l.clients[peer] = c
	return c
}

// nameFor names a new client. A game with two ports has one name on both, since matches are counted by route.
func (r *relay) nameFor(p *profile, rt *route) string {
	if p.matched == nil {
		p.matched = map[*route]int{}
	}
	p.matched[rt]++
	name := p.Name
	switch {
	case name == Default:
		name = fmt.Sprintf("client-%d", r.arrivals)
	case p.matched[rt] == 1:
		return name
	default:
		name = fmt.Sprintf("%s-%d", name, p.matched[rt])
	}
	for slices.ContainsFunc(r.profiles, func(other *profile) bool { return other.Name == name }) {
		name += "+"
	}
	return name
}

// tidy closes the sockets that a live client no longer needs.
func (c *client) tidy(now time.Duration) {
	r := c.relay()
	if c.queuedBytes == 0 && now-c.lastActive >= r.config.IdleTimeout {
		r.putToSleep(c)
		return
	}
	if c.retired != nil && now-c.retired.retiredAt >= keepRetired {
		c.retired.close()
		c.retired = nil
	}
	// A game in play stays where it is, even if the server's name has moved on.
	if rt := c.listener.route; c.upstream.isIgnored(now) && !slices.Contains(rt.targets, c.upstream.target) {
		c.redial(rt.targets[0], now)
	}
}

// putToSleep keeps an idle client's name, link and counts, for as many clients as may be live.
func (r *relay) putToSleep(c *client) {
	c.closeSockets()
	r.live.Remove(c.place)
	c.place = r.dormant.PushBack(c)
	if r.dormant.Len() > r.config.MaxClients {
		oldest := r.dormant.Remove(r.dormant.Front()).(*client)
		delete(oldest.listener.clients, oldest.peer)
		for dir := range oldest.flows {
			r.unassigned[dir].add(&oldest.flows[dir].counters)
		}
	}
}

func (c *client) closeSockets() {
	c.upstream.close()
	if c.retired != nil {
		c.retired.close()
	}
	c.upstream, c.retired = nil, nil
}
