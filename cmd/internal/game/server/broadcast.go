package server

import (
	"slices"

	"github.com/disparity/disparity/cmd/internal/game"
	"github.com/disparity/disparity/cmd/internal/game/wire"
	"github.com/disparity/disparity/cmd/internal/game/world"
)

// told is what a client was last sent of a player. Whether it arrived is not
// known: the heartbeat is what ends a lost update.
type told struct {
	valid  bool
	tick   int64
	entity wire.Entity
}

// A pendingImpact rides in the next few snapshots.
type pendingImpact struct {
	wire.Impact
	sends int
}

// broadcast sends every client a snapshot of this tick.
func (s *Server) broadcast() {
	for _, p := range s.players {
		p.entity = s.entityOf(p)
	}
	for _, p := range s.players {
		s.sendRoster(p)
		s.sendSnapshot(p)
	}
}

func (s *Server) entityOf(p *player) wire.Entity {
	e := wire.Entity{ID: p.id, Life: p.body.Life & wire.LifeMask, Position: wire.Fine.Pack(p.body.Position)}
	if s.settings.Send != game.SendPosition {
		e.Velocity = wire.Fine.Pack(p.body.Velocity)
	}
	if s.settings.Send == game.SendAcceleration {
		e.Acceleration = wire.Coarse.Pack(p.acceleration)
	}
	e.Patrol, e.Patrolling = world.PatrolOf(p.body, p.command)
	return e
}

func (s *Server) sendSnapshot(p *player) {
	m := &s.snapshot
	m.Header, m.Tick, m.Starved, m.Own, m.Health = p.link.Header(s.now), uint16(s.tick), p.starved, p.body, p.health
	m.Yielding = p.yielding
	m.Stamp = wire.StampOf(s.now + p.hold) // so that the echo measures the link, not the hold

	// A client drops the states of players that it cannot name yet.
	everyone := s.settings.Update == game.UpdateEvery || p.roster != s.seats.versions
	m.Entities = m.Entities[:0]
	for _, q := range s.players {
		last := &p.told[wire.Slot(q.id)]
		if q != p && (everyone || s.isNews(p, q, last)) {
			m.Entities = append(m.Entities, q.entity)
			*last = told{valid: true, tick: s.tick, entity: q.entity}
		}
	}

	m.Impacts = m.Impacts[:0]
	for i := range min(len(p.impacts), wire.MaxImpacts) {
		m.Impacts = append(m.Impacts, p.impacts[i].Impact)
		p.impacts[i].sends--
	}
	p.impacts = slices.DeleteFunc(p.impacts, func(i pendingImpact) bool { return i.sends == 0 })
	s.sendTo(p, m)
}

// isNews applies the update policy to what receiver was last told of subject.
func (s *Server) isNews(receiver, subject *player, last *told) bool {
	age := s.timeOf(s.tick - last.tick)
	if !last.valid || last.entity.Life != subject.entity.Life || s.settings.Heartbeat > 0 && age >= s.settings.Heartbeat {
		return true
	}
	threshold := s.settings.Threshold
	switch s.settings.Update {
	case game.UpdateVelocity:
		return last.entity.Velocity != subject.entity.Velocity
	case game.UpdateDistance:
		threshold *= 1 + receiver.body.Position.Distance(subject.body.Position)/s.settings.ThresholdRange
	}
	reckoned := wire.Fine.Unpack(last.entity.Position).Along(wire.Fine.Unpack(last.entity.Velocity), age.Seconds())
	return reckoned.Distance(subject.body.Position) > threshold
}

// publish queues an impact for every client. The shooter's goes first, since it
// corrects a prediction; to the others it is scenery, left out of a full snapshot.
func (s *Server) publish(impact wire.Impact) {
	pending := pendingImpact{impact, game.Repeats}
	for _, p := range s.players {
		if p.id == impact.Shooter {
			p.impacts = slices.Insert(p.impacts, 0, pending)
		} else if len(p.impacts) < wire.MaxImpacts {
			p.impacts = append(p.impacts, pending)
		}
	}
}
