package server

import (
	"net/netip"
	"slices"
	"time"

	"github.com/disparity/disparity/cmd/internal/game/wire"
	"github.com/disparity/disparity/cmd/internal/game/world"
)

// rosterEvery is how often an unacknowledged roster is sent again.
const rosterEvery = 100 * time.Millisecond

// A player is a connection with the body that it controls.
type player struct {
	id   uint8
	name string

	addr    netip.AddrPort
	nonce   uint64
	token   wire.Key
	link    wire.Link
	heardAt time.Duration
	equalised

	roster    [wire.RosterPages]uint16 // the versions acknowledged
	rosterDue time.Duration
	told      [world.MaxPlayers]told // what this client was last sent of each slot
	impacts   []pendingImpact

	inbox
	dispute
	body         world.Body
	acceleration world.Vec
	health       uint8
	respawnTick  int64
	history      history
	entity       wire.Entity // the body as the snapshot in progress has it
}

func (p *player) alive() bool { return world.Alive(p.body.Life) }

// seats hands out ids, and counts the changes to each page of the roster.
type seats struct {
	occupants [world.MaxPlayers]*player
	nextIDs   [world.MaxPlayers]uint8  // 0 until the seat is first used
	versions  [wire.RosterPages]uint16 // 0 until the page is first used
}

func (s *seats) take(p *player) {
	slot := slices.Index(s.occupants[:], nil)
	p.id = max(s.nextIDs[slot], uint8(slot))
	s.nextIDs[slot] = wire.NextID(p.id)
	s.set(slot, p)
}

func (s *seats) set(slot int, p *player) {
	s.occupants[slot] = p
	version := &s.versions[slot/wire.PageSlots]
	*version = max(1, *version+1)
}

// find returns the player with an id, or nil.
func (s *seats) find(id uint8) *player {
	if p := s.occupants[wire.Slot(id)]; p != nil && p.id == id {
		return p
	}
	return nil
}

func (s *Server) admit(from netip.AddrPort, hello *wire.Hello, token wire.Key) *player {
	p := &player{
		name: hello.Name, addr: from, nonce: hello.Nonce, token: token, rosterDue: s.now,
		body: world.Spawn(s.config.Seed, hello.Name, 0), health: world.Health, history: s.newHistory(),
		dispute: dispute{settledTick: s.tick},
	}
	s.seats.take(p)
	s.players, s.byAddr[from] = append(s.players, p), p
	s.stats.Joins++
	s.log().Spawn(p.name)
	s.announce(p, Joined)
	return p
}

func (s *Server) remove(p *player, why Event) {
	s.players = slices.DeleteFunc(s.players, func(q *player) bool { return q == p })
	delete(s.byAddr, p.addr)
	s.seats.set(wire.Slot(p.id), nil)
	for _, q := range s.players {
		q.told[wire.Slot(p.id)] = told{}
	}
	s.log().Despawn(p.name)
	s.announce(p, why)
}

func (s *Server) announce(p *player, event Event) {
	if s.config.OnPlayer != nil {
		s.config.OnPlayer(p.name, event)
	}
}

func (s *Server) dropSilent() {
	for i := len(s.players) - 1; i >= 0; i-- {
		if p := s.players[i]; s.now-p.heardAt >= s.settings.Timeout {
			s.remove(p, TimedOut)
		}
	}
}

// sendRoster sends the pages that the client lacks, if they are due.
func (s *Server) sendRoster(p *player) {
	if p.roster == s.seats.versions || s.now < p.rosterDue {
		return
	}
	p.rosterDue = s.now + rosterEvery
	for page, version := range s.seats.versions {
		if p.roster[page] == version {
			continue
		}
		roster := wire.Roster{Page: uint8(page), Version: version}
		for _, q := range s.seats.occupants[page*wire.PageSlots:][:wire.PageSlots] {
			if q != nil {
				roster.Players = append(roster.Players, wire.Player{ID: q.id, Name: q.name})
			}
		}
		s.sendTo(p, &roster)
	}
}
