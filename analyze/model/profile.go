package model

import (
	"math"
	"slices"
)

// chiSquared95 is the 95% point of χ² with one degree of freedom.
const chiSquared95 = 3.841458820694124

// profileNodes is how many nodes interpolate a range of t to about eight digits.
func profileNodes(width float64) int { return 11 + int(2.5*width) }

// profile is the 95% likelihood region: all parameters whose ML deviance is
// within chiSquared95 of the least. A profile interval is the region's extent
// along one parameter. At a given variance ratio that extent has a closed form,
// so an end of an interval is one search over the ratio. All searches share one
// set of solutions at Chebyshev nodes, and interpolate between them.
type profile struct {
	*likelihood
	nodes     []float64 // values of t
	slack     []float64 // the deviance left to spend at each node
	squares   []float64
	estimates [][]float64 // [term][node]
	variances [][]float64 // the same, in units of the residual variance
	mix       []float64   // the nodes' weights at the t last sought
}

func newProfile(l *likelihood, grid []criteria, best, limit float64, terms []term) *profile {
	p := &profile{likelihood: l, nodes: []float64{0}}
	if l.random {
		low, high := l.region(grid, best, limit)
		p.nodes = make([]float64, profileNodes(high-low))
		for i := range p.nodes {
			p.nodes[i] = low + (high-low)*(1-math.Cos(math.Pi*float64(i)/float64(len(p.nodes)-1)))/2
		}
	}
	p.mix = make([]float64, len(p.nodes))
	p.estimates, p.variances = make([][]float64, len(terms)), make([][]float64, len(terms))
	var whitened []float64
	for _, t := range p.nodes {
		c := l.at(l.ratio(t))
		p.slack = append(p.slack, limit-c.ml)
		p.squares = append(p.squares, math.Log(c.squares))
		for i, term := range terms {
			whitened = l.whiten(whitened, term.weights)
			p.estimates[i] = append(p.estimates[i], l.estimate(whitened))
			p.variances[i] = append(p.variances[i], math.Log(dot(whitened, whitened)))
		}
	}
	return p
}

// region returns a range of t just wider than that in which the deviance is under limit.
func (l *likelihood) region(grid []criteria, best, limit float64) (low, high float64) {
	low, high = best, best
	for i, c := range grid {
		if c.ml <= limit {
			low, high = min(low, float64(i)*scanStep), max(high, float64(i)*scanStep)
		}
	}
	edge := func(inside, outside float64) float64 {
		// With many clients the region is narrow, and must still hold several nodes.
		for math.Abs(outside-inside) > 1e-6+math.Abs(inside-best)/4 {
			if middle := (inside + outside) / 2; l.at(l.ratio(middle)).ml <= limit {
				inside = middle
			} else {
				outside = middle
			}
		}
		return outside
	}
	if low > 0 {
		low = edge(low, max(0, low-scanStep))
	}
	return low, edge(high, high+scanStep)
}

// seek sets mix for t by the barycentric formula.
func (p *profile) seek(t float64) {
	if i := slices.Index(p.nodes, t); i >= 0 {
		clear(p.mix)
		p.mix[i] = 1
		return
	}
	var sum float64
	for i, node := range p.nodes {
		weight := float64(1-2*(i%2)) / (t - node)
		if i == 0 || i == len(p.nodes)-1 {
			weight /= 2
		}
		p.mix[i] = weight
		sum += weight
	}
	scale := 1 / sum
	for i := range p.mix {
		p.mix[i] *= scale
	}
}

// extent returns the least and the greatest value that a parameter takes in the
// region. end gives its lower (side −1) or upper (side 1) end at one t.
func (p *profile) extent(tolerance float64, end func(t, slack, side float64) float64) (interval [2]float64) {
	for i, side := range [2]float64{-1, 1} {
		inward := func(t float64) float64 {
			p.seek(t)
			slack := dot(p.mix, p.slack)
			if slack < 0 {
				return maxMagnitude * maxMagnitude * -slack // outside: slope back towards the region
			}
			return -side * end(t, slack, side)
		}
		best, least := 0, math.Inf(1)
		for node, t := range p.nodes {
			if value := inward(t); value < least {
				best, least = node, value
			}
		}
		if last := len(p.nodes) - 1; last > 0 {
			low, high := p.nodes[max(best-1, 0)], p.nodes[min(best+1, last)]
			least = minimise(low, high, tolerance*(high-low)+1e-13, sample{p.nodes[best], least}, inward).f
		}
		interval[i] = -side * least
	}
	return interval
}

func (p *profile) coefficient(term int) [2]float64 {
	return p.extent(1e-4, func(_, slack, side float64) float64 {
		scale := math.Exp(dot(p.mix, p.squares) + dot(p.mix, p.variances[term]))
		return dot(p.mix, p.estimates[term]) + side*math.Sqrt(scale*math.Expm1(slack/p.rows))
	})
}

func (p *profile) residualSD() [2]float64 {
	return p.extent(1e-4, func(_, slack, side float64) float64 { return p.sigma(slack, side) })
}

// clientSD needs a finer search: its ends lie where the region is thin.
func (p *profile) clientSD() [2]float64 {
	return p.extent(1e-8, func(t, slack, side float64) float64 {
		return math.Sqrt(p.ratio(t)) * p.sigma(slack, side)
	})
}

// sigma returns the residual sd that spends slack. With σ² = exp(u) times its
// best value, the deviance rises by rows × (u + exp(−u) − 1), which is convex,
// so Newton's method converges from either side.
func (p *profile) sigma(slack, side float64) float64 {
	target := slack / p.rows
	u := side * math.Sqrt(2*target)
	for step := u; math.Abs(step) > 1e-9; u -= step {
		fall := math.Expm1(-u)
		step = (u + fall - target) / -fall
	}
	return math.Sqrt(math.Exp(dot(p.mix, p.squares)+u) / p.rows)
}
