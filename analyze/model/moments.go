package model

// point is a row's velocity, acceleration and disparity.
type point struct{ v, a, y float64 }

func (p point) plus(q point) point     { return point{p.v + q.v, p.a + q.a, p.y + q.y} }
func (p point) minus(q point) point    { return point{p.v - q.v, p.a - q.a, p.y - q.y} }
func (p point) times(by float64) point { return point{p.v * by, p.a * by, p.y * by} }

// products are the sums of products of a point's parts.
type products struct{ vv, va, vy, aa, ay, yy float64 }

func (p *products) add(q *products, weight float64) {
	p.vv += weight * q.vv
	p.va += weight * q.va
	p.vy += weight * q.vy
	p.aa += weight * q.aa
	p.ay += weight * q.ay
	p.yy += weight * q.yy
}

func (p *products) addOuter(q, r point, weight float64) {
	q = q.times(weight)
	p.vv += q.v * r.v
	p.va += q.v * r.a
	p.vy += q.v * r.y
	p.aa += q.a * r.a
	p.ay += q.a * r.y
	p.yy += q.y * r.y
}

// cell holds plain sums about its series' origin, the cheapest form to add a row to.
type cell struct {
	n   float64
	sum point
	products
}

// addShifted adds other, whose origin lies shift beyond c's.
func (c *cell) addShifted(other *cell, shift point) {
	c.n += other.n
	c.sum = c.sum.plus(other.sum).plus(shift.times(other.n))
	c.add(&other.products, 1)
	c.addOuter(other.sum, shift, 1)
	c.addOuter(shift, other.sum, 1)
	c.addOuter(shift, shift, other.n)
}

// moments returns c about its own mean, which is moved by shift. c is not empty.
func (c *cell) moments(shift point) moments {
	mean := c.sum.times(1 / c.n)
	m := moments{n: c.n, mean: mean.plus(shift), products: c.products}
	m.addOuter(mean, c.sum, -1)
	return m
}

// moments are a count, a mean and the sums of products about that mean.
type moments struct {
	n    float64
	mean point
	products
}

// merge adds other's rows, each counted weight times, by the pairwise update of
// Chan, Golub and LeVeque. A negative weight takes rows out again.
func (m *moments) merge(other *moments, weight float64) {
	added := other.n * weight
	n := m.n + added
	if n <= m.n*1e-12 {
		*m = moments{}
		return
	}
	step := other.mean.minus(m.mean)
	m.add(&other.products, weight)
	m.addOuter(step, step, m.n*added/n)
	m.mean = m.mean.plus(step.times(added / n))
	m.n = n
}

// varies reports whether n values around mean, with that sum of squares about
// it, differ by more than the rounding of single precision.
func varies(squares, n, mean float64) bool {
	return squares > n*(1e-14*mean*mean+1e-24)
}

// variesAtAll is like varies, but allows only for the rounding of double precision.
func variesAtAll(squares, n, mean float64) bool { return varies(squares, n, 1e-6*mean) }
