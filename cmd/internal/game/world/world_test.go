package world

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"
)

const dt = 1.0 / 64

func steps(b Body, c Command, n int) Body {
	for range n {
		b = Step(b, c, dt)
	}
	return b
}

func TestWalkerAccelerates(t *testing.T) {
	// An eighth of a second to reach 5 m/s, at half that speed on average.
	b := steps(Body{Position: Vec{X: -20, Y: 20}}, Command{X: Full}, 64)
	if want := (Vec{X: -20 + 5 - 5.0/16, Y: 20}); b.Position.Distance(want) > 1e-4 || b.Velocity.X != WalkSpeed {
		t.Errorf("got %+v, want it at %v", b, want)
	}
}

func TestWalkerSlidesAlongAWall(t *testing.T) {
	b := steps(Body{Position: Vec{X: -2, Y: 6}}, Command{X: Full, Y: Full}, 48)
	if math.Abs(b.Position.Y-(6.6-Radius)) > 1e-5 || b.Velocity.Y != 0 || b.Position.X < 0 {
		t.Errorf("got %+v", b)
	}
}

func inWall(p Vec) bool {
	const slack = 1e-4
	for _, w := range Walls {
		if p.Distance(Vec{X: max(w.MinX, min(w.MaxX, p.X)), Y: max(w.MinY, min(w.MaxY, p.Y))}) < Radius-slack {
			return true
		}
	}
	return !(max(math.Abs(p.X), math.Abs(p.Y)) <= HalfWidth-Radius+slack)
}

func TestNoInputBreaksTheRules(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for life := range uint8(20) {
		b := Spawn(7, "a", 2*life)
		for range 100 {
			c := Command{Mode(random.IntN(4)), int8(random.Int() >> (random.IntN(2) * 61)), int8(random.Int())}.Valid()
			if commandOf(c.Input()) != c {
				t.Fatalf("%+v does not survive packing", c)
			}
			for range 30 {
				next := Step(b, c, dt)
				if inWall(next.Position) || next.Position.Distance(b.Position) > 1.01*CarSpeed*dt || BodyOf(next.Netcode()) != next {
					t.Fatalf("%+v under %+v became %+v", b, c, next)
				}
				b = next
			}
		}
	}
	if b := steps(Body{Position: Vec{X: 12, Y: 12}}, Command{X: -128, Y: 127}.Valid(), 32); b.Velocity.Length() > WalkSpeed+1e-5 {
		t.Errorf("a diagonal runs at %g", b.Velocity.Length())
	}
}

func TestCollisionPartsPlayers(t *testing.T) {
	a, b := Body{Position: Vec{X: 15}, Velocity: Vec{X: 4, Y: 1}}, Body{Position: Vec{X: 15.5}}
	Collide(&a, &b)
	if math.Abs(a.Position.X-14.85) > 1e-5 || math.Abs(b.Position.X-15.65) > 1e-5 || a.Velocity != (Vec{X: 2, Y: 1}) || b.Velocity != (Vec{X: 2}) {
		t.Errorf("got %+v and %+v", a, b)
	}
}

// From any spawn, on any route, the contract foretells a whole lap.
func TestContractForetellsThePatrol(t *testing.T) {
	for life := range uint8(40) {
		c := Command{Follow, int8(life % Routes), 50}
		b := Step(Spawn(3, "a", 2*life), c, dt)
		patrol, ok := PatrolOf(b, c)
		if !ok {
			t.Fatal("no order")
		}
		foretold, _ := patrol.Contract().Follow(b.Position, 25*time.Second)
		if got := steps(b, c, 25*64).Position; got.Distance(foretold) > 0.005 {
			t.Errorf("from %v on route %d it got to %v, not %v", b.Position, c.X, got, foretold)
		}
	}
	if (Patrol{Route: 2, Leg: 4}).Contract() != nil {
		t.Error("a square has a fifth leg")
	}
}

func TestTrace(t *testing.T) {
	targets := []Target{{ID: 1, Position: Vec{X: 5}}, {ID: 2, Position: Vec{X: 20, Y: 5}}, {ID: 3, Position: Vec{X: 10, Y: 5}}}
	for _, c := range []struct {
		from    Vec
		reach   float64
		x       float64
		victim  uint8
		stopped bool
	}{
		{Vec{X: 2}, Range, 4.6, 1, true},
		{Vec{X: -5}, Range, -1, Nobody, true}, // the pillar covers them
		{Vec{Y: 5}, Range, 9.6, 3, true},
		{Vec{Y: 5.41}, Range, HalfWidth, Nobody, true},
		{Vec{Y: 5}, 3, 3, Nobody, false},
	} {
		if end, victim, stopped := Trace(c.from, Vec{X: 1}, c.reach, targets); math.Abs(end.X-c.x) > 1e-9 || victim != c.victim || stopped != c.stopped {
			t.Errorf("%+v: got %v, %d, %v", c, end, victim, stopped)
		}
	}
	if from := (Vec{X: -5, Y: 1}); Visible(from, Vec{X: 5, Y: 0.8}) || !Exposed(from, Vec{X: 5, Y: 0.8}) || Exposed(from, Vec{X: 5, Y: 0.5}) {
		t.Error("a flank that sticks out past the pillar is misjudged")
	}
}

func TestActions(t *testing.T) {
	for c, want := range map[Command]string{{}: "stop", {X: -90, Y: -90}: "south-west", {X: -127}: "west", {Drive, 3, 9}: "left", {Follow, 0, 9}: "patrol"} {
		if got := c.Action(); got != want {
			t.Errorf("%+v is %s", c, got)
		}
	}
}
