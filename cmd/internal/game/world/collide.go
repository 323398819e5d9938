package world

import "math"

// Confine moves b out of any wall and inside the fence, and lets it slide along them.
func (b *Body) Confine() {
	const fence = HalfWidth - Radius
	if over := math.Abs(b.Position.X) - fence; over > 0 {
		b.push(Vec{X: -math.Copysign(1, b.Position.X)}, over)
	}
	if over := math.Abs(b.Position.Y) - fence; over > 0 {
		b.push(Vec{Y: -math.Copysign(1, b.Position.Y)}, over)
	}
	if math.Abs(b.Position.X) > coverReach+Radius || math.Abs(b.Position.Y) > coverReach+Radius {
		return
	}
	for i := range Walls {
		w, p := &Walls[i], b.Position
		if p.X > w.MinX-Radius && p.X < w.MaxX+Radius && p.Y > w.MinY-Radius && p.Y < w.MaxY+Radius {
			b.leave(w)
		}
	}
}

func (b *Body) leave(w *Wall) {
	p := b.Position
	away := p.Sub(Vec{X: max(w.MinX, min(w.MaxX, p.X)), Y: max(w.MinY, min(w.MaxY, p.Y))})
	if distance := away.Length(); distance > 0 {
		if distance < Radius {
			b.push(away.Scale(1/distance), Radius-distance)
		}
		return
	}
	// The centre is inside: take the nearest side.
	switch depth := min(p.X-w.MinX, w.MaxX-p.X, p.Y-w.MinY, w.MaxY-p.Y); depth {
	case p.X - w.MinX:
		b.push(Vec{X: -1}, depth+Radius)
	case w.MaxX - p.X:
		b.push(Vec{X: 1}, depth+Radius)
	case p.Y - w.MinY:
		b.push(Vec{Y: -1}, depth+Radius)
	default:
		b.push(Vec{Y: 1}, depth+Radius)
	}
}

// push moves b along a unit normal, and takes away any velocity against it.
func (b *Body) push(normal Vec, distance float64) {
	b.Position = b.Position.Along(normal, distance)
	b.Velocity = b.Velocity.Along(normal, max(0, -b.Velocity.Dot(normal)))
}

// Collide parts two players who overlap, and stops them closing on each other.
func Collide(a, b *Body) {
	apart := a.Position.Sub(b.Position)
	if apart.Dot(apart) >= 4*Radius*Radius {
		return
	}
	distance, normal := apart.Length(), Vec{X: 1}
	if distance > 0 {
		normal = apart.Scale(1 / distance)
	}
	shift, closing := Radius-distance/2, max(0, b.Velocity.Sub(a.Velocity).Dot(normal))/2
	a.Position, a.Velocity = a.Position.Along(normal, shift), a.Velocity.Along(normal, closing)
	b.Position, b.Velocity = b.Position.Along(normal, -shift), b.Velocity.Along(normal, -closing)
	a.Confine()
	b.Confine()
	*a, *b = a.Rounded(), b.Rounded()
}
