package align

import "sort"

// A Curve is a rising function, straight between its points and beyond them.
// It remembers where it was last read, so each goroutine needs its own copy.
type Curve struct {
	X, Y []float64 // X rises strictly
	Rate float64   // the slope beyond the ends
	at   int
}

// Inverse returns the curve with its axes exchanged.
func (c Curve) Inverse() Curve { return Curve{X: c.Y, Y: c.X, Rate: 1 / c.Rate} }

// Add appends a point, unless it would not rise.
func (c *Curve) Add(x, y float64) {
	if n := len(c.X); n == 0 || x > c.X[n-1] && y > c.Y[n-1] {
		c.X, c.Y = append(c.X, x), append(c.Y, y)
	}
}

// At returns the curve's value at x, and NaN for NaN. The curve must have a point.
func (c *Curve) At(x float64) float64 {
	last := len(c.X) - 1
	if !(x > c.X[0]) {
		return c.Y[0] + (x-c.X[0])*c.Rate
	}
	if x >= c.X[last] {
		return c.Y[last] + (x-c.X[last])*c.Rate
	}
	i := c.at
	if x >= c.X[i+1] {
		i++
	}
	if x < c.X[i] || x >= c.X[i+1] {
		i = sort.Search(last, func(j int) bool { return c.X[j+1] > x })
	}
	c.at = i
	return c.Y[i] + (c.Y[i+1]-c.Y[i])*(x-c.X[i])/(c.X[i+1]-c.X[i])
}
