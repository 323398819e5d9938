package server

import (
	"math"
	"slices"
	"testing"

	"github.com/disparity/disparity/cmd/internal/game"
	"github.com/disparity/disparity/cmd/internal/game/wire"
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
		p := &player{body: world.Body{Position: world.Vec{X: 6}}}
		if s.indulge(p, claiming(claim), 1.0/64); math.Abs(p.body.Position.X-want) > 1e-3 || p.yielding != (want != 6) {
			t.Errorf("a claim of %g moves it from 6 to %g, want %g; yielding is %t", claim, p.body.Position.X, want, p.yielding)
		}
	}
}

func claiming(x float64) order { return order{claims: true, claim: wire.Fine.Pack(world.Vec{X: x})} }

func TestALongDisputeIsTheClientsToEnd(t *testing.T) {
	s, p := newServer(t), &player{body: world.Body{Position: world.Vec{X: 6}}}
	s.settings.Leniency = 0.01
	moves := func(claim float64) bool {
		before := p.body.Position
		s.tick++
		s.indulge(p, claiming(claim), 1.0/64)
		return p.body.Position != before
	}
	for tick := range 100 {
		if moved := moves(5); moved != (tick < 64) || p.yielding != moved {
			t.Fatalf("in tick %d of the dispute: moved %t, yielding %t", tick, moved, p.yielding)
		}
	}
	if moves(p.body.Position.X); !moves(5) {
		t.Error("claims are not heeded again once the client has given way")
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
