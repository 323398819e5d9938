package model

import "math"

// likelihood is one design on one table, as a function of the ratio of the
// client variance to the residual variance. With one random intercept,
// generalised least squares needs only the sums within clients and their means.
type likelihood struct {
	design
	rows    float64
	within  triangle
	clients []clientMean
	// The fewest and the most rows that a client has.
	smallest, largest float64

	factored triangle // at the ratio last evaluated
	floors   []float64
}

func newLikelihood(g design, byClient [][]moments) *likelihood {
	size := g.fixed() + 1
	l := &likelihood{design: g, within: newTriangle(size), factored: newTriangle(size), floors: make([]float64, size)}
	l.smallest = math.Inf(1)
	for _, groups := range byClient {
		c := g.addWithin(l.within, groups, 1)
		l.clients = append(l.clients, c)
		l.rows += c.n
		l.smallest, l.largest = min(l.smallest, c.n), max(l.largest, c.n)
	}
	return l
}

// normal fills t with the normal equations at ratio.
func (l *likelihood) normal(t triangle, ratio float64) {
	copy(t.values, l.within.values)
	for _, c := range l.clients {
		t.addOuter(c.mean, c.weight(ratio))
	}
}

// criteria are −2 log likelihoods, with the residual sum of squares behind them.
type criteria struct{ reml, ml, squares float64 }

// at factors the normal equations at ratio. Where they have no solution, or
// leave no residual, the criteria are infinite.
func (l *likelihood) at(ratio float64) criteria {
	l.normal(l.factored, ratio)
	full := l.factored.factor(l.floors)
	p := l.fixed()
	squares := l.factored.row(p)[p]
	if !full || !(squares > 0) {
		return criteria{math.Inf(1), math.Inf(1), 0}
	}
	var spread, determinant float64
	for _, c := range l.clients {
		spread += math.Log1p(c.n * ratio)
	}
	for i := range p {
		determinant += 2 * math.Log(l.factored.row(i)[i])
	}
	free := l.rows - float64(p)
	return criteria{
		reml:    spread + determinant + free*(1+math.Log(2*math.Pi*squares/free)),
		ml:      spread + l.rows*(1+math.Log(2*math.Pi*squares/l.rows)),
		squares: squares,
	}
}

// whiten returns L⁻¹x for the last factor, so that products of two results are
// quadratic forms in the inverse of the normal equations.
func (l *likelihood) whiten(buffer, x []float64) []float64 {
	buffer = append(buffer[:0], x[:l.fixed()]...)
	l.factored.solve(buffer)
	return buffer
}

// estimate returns the value of a whitened term for the last factor.
func (l *likelihood) estimate(whitened []float64) float64 {
	return dot(whitened, l.factored.row(l.fixed()))
}

// The ratio is searched on the scale t = log(1 + largest × ratio). It starts at
// a ratio of 0, and the criteria are smooth in it over all its range.
const (
	scanStep = 0.75
	scanEnd  = 36.0
)

func (l *likelihood) ratio(t float64) float64 { return math.Expm1(t) / l.largest }

// scan evaluates the criteria at every scanStep of t. Once the ratio outweighs
// even the smallest client's noise they have at most one more minimum, so it
// stops when both are rising there, and beyond the reach of any interval.
func (l *likelihood) scan() []criteria {
	grid := []criteria{l.at(0)}
	leastML := grid[0].ml
	for t := scanStep; l.random && t <= scanEnd; t += scanStep {
		previous, c := grid[len(grid)-1], l.at(l.ratio(t))
		grid, leastML = append(grid, c), min(leastML, c.ml)
		if l.ratio(t)*l.smallest > 10 && c.reml > previous.reml && c.ml > max(previous.ml, leastML+chiSquared95) {
			break
		}
	}
	return grid
}

// optimum returns the t at which criterion is least, and its value there.
func (l *likelihood) optimum(grid []criteria, criterion func(criteria) float64) (t, least float64) {
	best := 0
	for i := range grid {
		if criterion(grid[i]) < criterion(grid[best]) {
			best = i
		}
	}
	atZero := criterion(grid[0])
	if len(grid) == 1 {
		return 0, atZero
	}
	low, high := float64(max(best-1, 0))*scanStep, float64(best+1)*scanStep
	start := sample{float64(best) * scanStep, criterion(grid[best])}
	found := minimise(low, high, 1e-7, start, func(t float64) float64 { return criterion(l.at(l.ratio(t))) })
	if atZero <= found.f+1e-14*(math.Abs(found.f)+l.rows) {
		return 0, atZero
	}
	return found.x, found.f
}
