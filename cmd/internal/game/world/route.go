package world

import (
	"math"
	"time"

	"github.com/disparity/disparity/cmd/internal/netcode"
)

const (
	// Routes is the number of patrol routes.
	Routes = 4

	maxLegs = 12
	noLeg   = math.MaxUint8
	maxPace = 10 * WalkSpeed

	// A patrol turns this far short of a waypoint, or two that met there would hold each other off it.
	waypointReach = 0.5
)

// The routes are loops, anticlockwise, and clear of the walls.
var routes = [Routes][]Vec{
	fourfold(Vec{X: 12, Y: -5}, Vec{X: 12, Y: 5}, Vec{X: 5, Y: 5}),
	fourfold(Vec{X: 13.5, Y: -4.2}, Vec{X: 13.5, Y: 4.2}, Vec{X: 4, Y: 4}),
	fourfold(Vec{X: 11, Y: 11}),
	fourfold(Vec{X: 16, Y: 0}, Vec{X: 13, Y: 13}),
}

// fourfold repeats a quarter of a route around the middle of the arena.
func fourfold(quarter ...Vec) []Vec {
	route := quarter
	for i := range 3 * len(quarter) {
		route = append(route, Vec{X: -route[i].Y, Y: route[i].X})
	}
	return route
}

// A Patrol is an order to follow a route, and the contract that a client predicts it by.
type Patrol struct {
	Route, Leg uint8
	Pace       uint8 // tenths of a metre a second
}

// PatrolOf returns the order that a body is under after a step, if any.
func PatrolOf(b Body, c Command) (Patrol, bool) {
	return Patrol{Route: uint8(c.X), Leg: b.Leg, Pace: uint8(c.Y)}, c.Mode == Follow && Alive(b.Life) && b.Leg != noLeg
}

// patrols holds every order, so that handing one out as an interface allocates nothing.
var patrols = func() (all [Routes][maxLegs][maxPace + 1]Patrol) {
	for route := range all {
		for leg := range all[route] {
			for pace := range all[route][leg] {
				all[route][leg][pace] = Patrol{uint8(route), uint8(leg), uint8(pace)}
			}
		}
	}
	return all
}()

// Contract returns p for the contract method, or nil if there is no such order.
func (p Patrol) Contract() netcode.Contract {
	if p.Route >= Routes || int(p.Leg) >= len(routes[p.Route]) || p.Pace > maxPace {
		return nil
	}
	return &patrols[p.Route][p.Leg][p.Pace]
}

// Follow implements netcode.Contract.
func (p *Patrol) Follow(from Vec, d time.Duration) (position, velocity Vec) {
	position, velocity, _ = p.travel(from, d.Seconds())
	return position, velocity
}

func (p *Patrol) travel(from Vec, seconds float64) (position, velocity Vec, leg uint8) {
	route, speed := routes[p.Route], float64(p.Pace)/10
	left := speed * seconds
	for leg = p.Leg; ; leg = (leg + 1) % uint8(len(route)) {
		ahead := route[leg].Sub(from)
		distance := ahead.Length()
		if distance <= waypointReach {
			continue
		}
		if left < distance-waypointReach {
			return from.Along(ahead, left/distance), ahead.Scale(speed / distance), leg
		}
		from = from.Along(ahead, 1-waypointReach/distance)
		left -= distance - waypointReach
	}
}

func (b *Body) patrol(c Command, dt float64) {
	route := routes[c.X]
	if int(b.Leg) >= len(route) {
		b.Leg = entry(route, b.Position)
	}
	order := Patrol{Route: uint8(c.X), Leg: b.Leg, Pace: uint8(c.Y)}
	b.Position, b.Velocity, b.Leg = order.travel(b.Position, dt)
}

// entry returns the nearest waypoint, preferring those in sight.
func entry(route []Vec, from Vec) (leg uint8) {
	best := math.Inf(1)
	for i, waypoint := range route {
		distance := from.Distance(waypoint)
		if !Visible(from, waypoint) {
			distance += 4 * HalfWidth
		}
		if distance < best {
			best, leg = distance, uint8(i)
		}
	}
	return leg
}
