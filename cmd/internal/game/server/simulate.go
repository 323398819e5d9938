package server

import (
	"github.com/disparity/disparity/cmd/internal/game"
	"github.com/disparity/disparity/cmd/internal/game/world"
	"github.com/disparity/disparity/probe"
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
	if s.settings.Leniency > 0 && p.alive() {
		s.indulge(p, order, dt)
	}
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
