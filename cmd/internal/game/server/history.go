package server

import (
	"math"
	"time"

	"github.com/disparity/disparity/cmd/internal/game/world"
)

// A history is where a player has lately been, by tick.
type history []footprint

type footprint struct {
	tick     int64
	position world.Vec
	life     uint8
	valid    bool
}

// newHistory returns one that serves the longest rewind, and the latest shot.
func (s *Server) newHistory() history {
	return make(history, (max(s.settings.RewindCap, stalestGun)+100*time.Millisecond)/s.tickLength+2)
}

func (h history) record(tick int64, b *world.Body) {
	h[uint64(tick)%uint64(len(h))] = footprint{tick, b.Position, b.Life, true}
}

// at returns the position at a tick, if that is remembered and was in the given life.
func (h history) at(tick int64, life uint8) (world.Vec, bool) {
	f := &h[uint64(tick)%uint64(len(h))]
	return f.position, f.valid && f.tick == tick && f.life == life
}

// between is at for a moment that may lie between two ticks.
func (h history) between(tick float64, life uint8) (world.Vec, bool) {
	whole := math.Floor(tick)
	a, ok := h.at(int64(whole), life)
	if b, known := h.at(int64(whole)+1, life); ok && known {
		return a.Lerp(b, tick-whole), true
	}
	return a, ok
}
