package netcode

import "math"

// A Vec is a position or one of its derivatives. A flat game leaves Z at 0.
type Vec struct{ X, Y, Z float64 }

// Add returns v + w.
func (v Vec) Add(w Vec) Vec { return Vec{v.X + w.X, v.Y + w.Y, v.Z + w.Z} }

// Sub returns v - w.
func (v Vec) Sub(w Vec) Vec { return Vec{v.X - w.X, v.Y - w.Y, v.Z - w.Z} }

// Scale returns v × k.
func (v Vec) Scale(k float64) Vec { return Vec{v.X * k, v.Y * k, v.Z * k} }

// Along returns v + w × k: where v gets to at velocity w in k seconds.
func (v Vec) Along(w Vec, k float64) Vec { return Vec{v.X + w.X*k, v.Y + w.Y*k, v.Z + w.Z*k} }

// Lerp returns the point a share u of the way from v to w.
func (v Vec) Lerp(w Vec, u float64) Vec { return v.Along(w.Sub(v), u) }

// Dot returns the scalar product.
func (v Vec) Dot(w Vec) float64 { return v.X*w.X + v.Y*w.Y + v.Z*w.Z }

// Length returns the Euclidean norm.
func (v Vec) Length() float64 { return math.Sqrt(v.Dot(v)) }

// Distance returns the length of v - w.
func (v Vec) Distance(w Vec) float64 { return v.Sub(w).Length() }
