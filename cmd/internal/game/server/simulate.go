package server

import (
	"github.com/disparity/disparity/cmd/internal/game"
	"github.com/disparity/disparity/cmd/internal/game/wire"
	"github.com/disparity/disparity/cmd/internal/game/world"
	"github.com/disparity/disparity/probe"
)

const (
	// Lenient authority heeds no claim further off than this, in metres, and
	// steers no faster than a walk: that is all that a lying client can gain.
	furthestClaim = 2.0
	// A claim this close is the server's own position, rounded for the wire.
	sameClaim = 1 / float64(wire.Fine)
)

// simulate runs one tick: movement, then collisions, then gunfire.
func (s *Server) simulate() {
	f, dt := s.log(), s.tickLength.Seconds()
	for _, p := range s.players {
		s.move(f, p, dt)
	}
	if s.settings.Collisions {
		s.collide()
	}
	for _, p := range s.players {
		p.history.record(s.tick, &p.body)
	}
	s.shoot(f, dt)

	for _, p := range s.players {
		if !p.alive() {
			continue // no client draws the dead, so there is nothing to compare
		}
		position, velocity := p.body.Position, p.body.Velocity
		f.Position(probe.Position{
			Entity: p.name, X: game.Round(position.X), Y: game.Round(position.Y),
			VX: game.Round(velocity.X), VY: game.Round(velocity.Y), HasVelocity: true,
		})
	}
}

func (s *Server) move(f probe.Frame, p *player, dt float64) {
	order := s.takeOrder(p)
	if p.steering && (p.command != p.applied || p.action == "") {
		p.applied = p.command
		if action := p.command.Action(); action != p.action {
			p.action = action
			f.Input(p.name, action)
		}
	}
	if !p.alive() && s.tick >= p.respawnTick {
		p.body, p.health = world.Spawn(s.config.Seed, p.name, p.body.Life+1), world.Health
		f.Teleport(p.name)
		return
	}
	before := p.body.Velocity
	p.body = world.Step(p.body, p.command, dt)
	p.acceleration = world.Acceleration(before, p.body.Velocity, dt)
	if order.claims && order.life == p.body.Life && p.alive() {
		s.indulge(&p.body, wire.Fine.Unpack(order.claim), dt)
	}
}

// indulge is lenient authority: it steers a body part of the way to where its client has it.
func (s *Server) indulge(b *world.Body, claim world.Vec, dt float64) {
	off := b.Position.Distance(claim)
	if off <= sameClaim || off > furthestClaim || !world.Visible(b.Position, claim) {
		return
	}
	b.Position = b.Position.Lerp(claim, min(s.settings.Leniency, world.WalkSpeed*dt/off))
	b.Confine()
	*b = b.Rounded()
}

func (s *Server) collide() {
	for i, p := range s.players {
		if !p.alive() {
			continue
		}
		for _, q := range s.players[:i] {
			if q.alive() {
				world.Collide(&p.body, &q.body)
			}
		}
	}
}
