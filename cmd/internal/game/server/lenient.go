package server

import (
	"time"

	"github.com/disparity/disparity/cmd/internal/game/wire"
	"github.com/disparity/disparity/cmd/internal/game/world"
)

const (
	// Lenient authority heeds no claim further off than this, in metres, and
	// steers no faster than a walk: that is all that a lying client can gain.
	furthestClaim = 2.0
	// A claim this close is the server's own position, rounded for the wire.
	sameClaim = 1 / float64(wire.Fine)
	// A claim this close settles a dispute: a client lets about half as much stand.
	settledClaim = 0.02
	// patience is how long the server steers before the client has to come the rest of the way.
	patience = time.Second
)

// A dispute is a player's part in lenient authority. Only one side may give way
// at a time: if both did, they would swap places every round trip.
type dispute struct {
	yielding    bool  // the server is giving way, and tells the client to stand firm
	overruled   bool  // the client has to give way, and its claims count for nothing until it has
	settledTick int64 // the last at which both agreed
}

// indulge steers a player part of the way to where their client has them.
func (s *Server) indulge(p *player, o order, dt float64) {
	b, claim := &p.body, wire.Fine.Unpack(o.claim)
	claims, off := o.claims && o.life == b.Life, b.Position.Distance(claim)
	switch {
	case claims && off <= settledClaim:
		p.overruled, p.settledTick = false, s.tick
	case claims && (off > furthestClaim || !world.Visible(b.Position, claim)), s.timeOf(s.tick-p.settledTick) > patience:
		p.overruled = true
	}
	// A tick without a claim may be one whose input was lost, which is how disputes begin.
	p.yielding = !p.overruled && (!claims || off > sameClaim)
	if p.yielding && claims {
		b.Position = b.Position.Lerp(claim, min(s.settings.Leniency, world.WalkSpeed*dt/off))
		b.Confine()
		*b = b.Rounded()
	}
}
