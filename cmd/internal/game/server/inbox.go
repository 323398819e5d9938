package server

import (
	"time"

	"github.com/disparity/disparity/cmd/internal/game/wire"
	"github.com/disparity/disparity/cmd/internal/game/world"
)

const (
	inboxTicks = 512         // how far ahead a command may be
	stalestGun = time.Second // how late a shot may be
)

// An inbox holds a player's commands and shots until their ticks come.
type inbox struct {
	orders [inboxTicks]order

	command     world.Command // in force
	commandTick int64         // for which it was sent
	steering    bool          // a command has come into force
	applied     world.Command // in the last tick
	action      string        // as last logged
	starved     uint8

	shots     []trigger
	readyTime time.Duration // server time before which no shot is taken
}

// An order is a command, with where the client expects it to lead if it said so.
type order struct {
	tick    int64
	command world.Command
	claims  bool
	claim   wire.Pair
	life    uint8
}

// A trigger is a shot waiting for its tick.
type trigger struct {
	wire.Shot
	tick int64
}

func (in *inbox) slot(tick int64) *order { return &in.orders[uint64(tick)%inboxTicks] }

// receiveInput takes an Input that reached the machine at arrival, which is before now if it was held.
func (s *Server) receiveInput(p *player, arrival time.Duration, datagram []byte) bool {
	in := &s.input
	if !s.codec.Decode(p.token, datagram, in) || !p.link.Accept(s.now, in.Header) {
		return false
	}
	p.heardAt = s.now
	if trip, ok := in.RoundTrip(arrival); ok {
		p.observeRoundTrip(trip)
	}
	for page, version := range in.Roster {
		if version == s.seats.versions[page] {
			p.roster[page] = version
		}
	}

	last := wire.Unwrap(in.Tick, s.tick)
	for i, command := range in.Commands {
		o := order{tick: last - int64(len(in.Commands)-1-i), command: command.Valid()}
		if o.tick == last {
			o.claims, o.claim, o.life = in.Claims, in.Claim, in.Life
		}
		p.file(o, s.tick)
	}
	for _, shot := range in.Shots {
		s.fileShot(p, trigger{shot, wire.Unwrap(shot.Tick, s.tick)})
	}
	return true
}

// file keeps an order for its tick. One that has missed it is not replayed, but
// is a better guess than an older one at what the player is pressing now.
func (in *inbox) file(o order, simulated int64) {
	switch {
	case o.tick <= simulated:
		if !in.steering || o.tick > in.commandTick {
			in.command, in.commandTick, in.steering = o.command, o.tick, true
		}
	case o.tick <= simulated+inboxTicks && (in.slot(o.tick).tick != o.tick || o.claims):
		*in.slot(o.tick) = o
	}
}

// fileShot keeps a shot unless it is a repeat, or breaks the rules.
func (s *Server) fileShot(p *player, t trigger) {
	at := s.timeOf(t.tick)
	if s.settings.Shooting && at >= p.readyTime && at >= s.timeOf(s.tick)-stalestGun && t.tick <= s.tick+inboxTicks {
		p.shots, p.readyTime = append(p.shots, t), at+world.Reload
	}
}

// takeOrder brings this tick's command into force. Without one, the last one stays.
func (s *Server) takeOrder(p *player) order {
	o := *p.slot(s.tick)
	switch {
	case o.tick == s.tick:
		p.command, p.commandTick, p.steering = o.command, o.tick, true
		s.stats.Inputs++
		return o
	case p.steering:
		p.starved++
		s.stats.Inputs++
		s.stats.Repeated++
	}
	return order{}
}
