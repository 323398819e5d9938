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
	largest float64 // the most rows that a client has

	factored triangle // at the ratio last evaluated
	floors   []float64
}

func newLikelihood(g design, byClient [][]moments) *likelihood {
	size := g.fixed() + 1
	l := &likelihood{design: g, within: newTriangle(size), factored: newTriangle(size), floors: make([]float64, size)}
	for _, groups := range byClient {
		c := g.addWithin(l.within, groups, 1)
		l.clients = append(l.clients, c)
		l.rows += c.n
		l.largest = max(l.largest, c.n)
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

// scan evaluates the criteria at every scanStep of t.
func (l *likelihood) scan() []criteria {
	grid := []criteria{l.at(0)}
	for t := scanStep; l.random && t <= scanEnd; t += scanStep {
		grid = append(grid, l.at(l.ratio(t)))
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
	t, least = minimise(low, high, 1e-8, func(t float64) float64 { return criterion(l.at(l.ratio(t))) })
	if atZero <= least+1e-14*(math.Abs(least)+l.rows) {
		return 0, atZero
	}
	return t, least
}

// minimise finds the least value of f between low and high by golden section.
func minimise(low, high, tolerance float64, f func(float64) float64) (x, least float64) {
	const inner = 1 / math.Phi
	a, b := high-inner*(high-low), low+inner*(high-low)
	fa, fb := f(a), f(b)
	for high-low > tolerance {
		if fa <= fb {
			high, b, fb = b, a, fa
			a = high - inner*(high-low)
			fa = f(a)
		} else {
			low, a, fa = a, b, fb
			b = low + inner*(high-low)
			fb = f(b)
		}
	}
	if fa <= fb {
		return a, fa
	}
	return b, fb
}
