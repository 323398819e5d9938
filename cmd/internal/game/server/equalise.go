package server

import (
	"slices"
	"time"

	"github.com/disparity/disparity/cmd/internal/game"
	"github.com/disparity/disparity/cmd/internal/game/wire"
)

const (
	tripSmoothing = 16                    // samples
	tripOutlier   = 30 * time.Millisecond // one sample pulls no harder than this, so a stall delays nobody else
	mostHeld      = 1024                  // datagrams in one delay line
)

// equalised is a connection's part in lag equalisation.
type equalised struct {
	roundTrip time.Duration // of the link alone, smoothed
	measured  bool

	hold             time.Duration // added in each direction
	heldUp, heldDown delayLine
}

func (e *equalised) observeRoundTrip(trip time.Duration) {
	if !e.measured {
		e.roundTrip, e.measured = trip, true
	}
	e.roundTrip += max(-tripOutlier, min(tripOutlier, trip-e.roundTrip)) / tripSmoothing
}

// equalise sets the holds that bring every round trip up to the worst. Both
// directions get half: one decides what a player sees, the other when they act.
func (s *Server) equalise() {
	var worst time.Duration
	for _, p := range s.players {
		worst = max(worst, p.roundTrip)
	}
	for _, p := range s.players {
		if p.measured {
			p.hold = min(worst-p.roundTrip, s.settings.EqualiseCap) / 2
		}
	}
}

// sendTo sends a message on a connection, after its hold.
func (s *Server) sendTo(p *player, m wire.Message) {
	datagram := s.codec.Encode(p.token, m)
	if p.hold > 0 || p.heldDown.waiting() {
		p.heldDown.add(s.now, p.hold, datagram)
		return
	}
	s.transmit(p.addr, datagram)
}

func (s *Server) releaseHeld() {
	if !s.settings.Equalise {
		return
	}
	for _, p := range s.players {
		for p.heldUp.next() <= s.now {
			if h := p.heldUp.take(); !s.receiveInput(p, h.since, h.datagram) {
				s.stats.Rejected++
			}
		}
		for p.heldDown.next() <= s.now {
			s.transmit(p.addr, p.heldDown.take().datagram)
		}
	}
}

// A delayLine holds copies of datagrams, in order.
type delayLine struct {
	queue []held
	spare [][]byte
}

type held struct {
	since, until time.Duration
	datagram     []byte
}

func (l *delayLine) waiting() bool { return len(l.queue) > 0 }

// add reports whether there was room.
func (l *delayLine) add(now, hold time.Duration, datagram []byte) bool {
	if len(l.queue) >= mostHeld || len(datagram) >= wire.MaxDatagram {
		return false
	}
	var buffer []byte
	if n := len(l.spare); n > 0 {
		buffer, l.spare = l.spare[n-1], l.spare[:n-1]
	}
	l.queue = append(l.queue, held{now, now + hold, append(buffer, datagram...)})
	return true
}

func (l *delayLine) next() time.Duration {
	if !l.waiting() {
		return game.Never
	}
	return l.queue[0].until
}

// take returns the first datagram, which is valid until the next add.
func (l *delayLine) take() held {
	h := l.queue[0]
	l.queue, l.spare = slices.Delete(l.queue, 0, 1), append(l.spare, h.datagram[:0])
	return h
}
