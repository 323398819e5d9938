package server

import (
	"math"
	"slices"
	"testing"

	"github.com/disparity/disparity/cmd/internal/game"
	"github.com/disparity/disparity/cmd/internal/game/world"
)

func newServer(t *testing.T) *Server {
	s, err := New(Config{Settings: game.Defaults(), Session: "test"}, nil)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestLeniencyHasLimits(t *testing.T) {
	s := newServer(t)
	s.settings.Leniency = 0.5
	for claim, want := range map[float64]float64{
		5.9: 5.95,       // half way
		5:   6 - 5.0/64, // no faster than a walk
		3.5: 6,          // too far
		7.9: 6,          // through a wall
	} {
		b := world.Body{Position: world.Vec{X: 6}}
		if s.indulge(&b, world.Vec{X: claim}, 1.0/64); math.Abs(b.Position.X-want) > 1e-6 {
			t.Errorf("a claim of %g moves it from 6 to %g, want %g", claim, b.Position.X, want)
		}
	}
}

func TestShotsKeepToTheRules(t *testing.T) {
	s, p := newServer(t), &player{}
	s.tick = 1000
	// Stale, good, a repeat, before the reload, good, too far ahead.
	for _, tick := range []int64{900, 1001, 1001, 1013, 1014, 2000} {
		s.fileShot(p, trigger{tick: tick})
	}
	if !slices.Equal(p.shots, []trigger{{tick: 1001}, {tick: 1014}}) {
		t.Errorf("kept %v", p.shots)
	}
}
