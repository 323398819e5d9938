package model

import "strings"

// design lays out the columns of one formula: the intercept, velocity,
// acceleration, the methods but the baseline, their products with velocity, and
// last the response.
type design struct {
	methods                             int
	velocity, acceleration, interaction bool
	random                              bool // whether clients have intercepts of their own
}

const velocityColumn = 1

func count(present bool) int {
	if present {
		return 1
	}
	return 0
}

func (g design) accelerationColumn() int { return 1 + count(g.velocity) }

// methodColumn and slopeColumn are for methods from 1 on.
func (g design) methodColumn(m int) int { return count(g.velocity) + count(g.acceleration) + m }
func (g design) slopeColumn(m int) int  { return g.methodColumn(g.methods-1) + m }

// fixed is the number of fixed effects, and so the response's column.
func (g design) fixed() int {
	return g.methodColumn(g.methods) + count(g.interaction)*(g.methods-1)
}

func (g design) formula() string {
	var terms []string
	if g.interaction {
		terms = append(terms, "velocity * method")
	} else if g.velocity {
		terms = append(terms, "velocity")
	}
	if g.acceleration {
		terms = append(terms, "acceleration")
	}
	if g.methods > 1 && !g.interaction {
		terms = append(terms, "method")
	}
	if len(terms) == 0 {
		terms = append(terms, "1")
	}
	if g.random {
		terms = append(terms, "(1 | client)")
	}
	return "disparity ~ " + strings.Join(terms, " + ")
}

// predict returns the fixed part's value for a row of method m at p.
func (g design) predict(beta []float64, m int, p point) float64 {
	y := beta[0]
	if g.velocity {
		y += beta[velocityColumn] * p.v
	}
	if g.acceleration {
		y += beta[g.accelerationColumn()] * p.a
	}
	if m > 0 {
		y += beta[g.methodColumn(m)]
		if g.interaction {
			y += beta[g.slopeColumn(m)] * p.v
		}
	}
	return y
}

// part says which of a row's values a column holds.
type part int

const (
	partOne part = iota
	partVelocity
	partAcceleration
	partDisparity
)

// entry is a column that one method's rows fill, with their mean in it.
type entry struct {
	column int
	part   part
	mean   float64
}

// entries appends, in order, the columns of method m's rows, whose mean is
// mean. The columns that all methods share are taken about centre.
func (g design) entries(list []entry, m int, mean, centre point) []entry {
	if g.velocity {
		list = append(list, entry{velocityColumn, partVelocity, mean.v - centre.v})
	}
	if g.acceleration {
		list = append(list, entry{g.accelerationColumn(), partAcceleration, mean.a - centre.a})
	}
	if m > 0 {
		list = append(list, entry{g.methodColumn(m), partOne, 1})
		if g.interaction {
			list = append(list, entry{g.slopeColumn(m), partVelocity, mean.v})
		}
	}
	return append(list, entry{g.fixed(), partDisparity, mean.y - centre.y})
}

// clientMean is a client's number of rows and its mean in every column.
type clientMean struct {
	n    float64
	mean []float64
}

// weight is the precision of the client's mean, in units of the residual's,
// when the client variance is ratio times the residual variance.
func (c clientMean) weight(ratio float64) float64 { return c.n / (1 + c.n*ratio) }

// addWithin adds to t, times sign, the sums of products of one client's rows
// about the client's mean, and returns that mean. groups is by method.
func (g design) addWithin(t triangle, groups []moments, sign float64) clientMean {
	var total moments
	for m := range groups {
		if groups[m].n > 0 {
			total.merge(&groups[m], 1)
		}
	}
	mean := make([]float64, t.size)
	var buffer [5]entry
	for m := range groups {
		rows := &groups[m]
		if rows.n == 0 {
			continue
		}
		about := [4][4]float64{{}, {0, rows.vv, rows.va, rows.vy}, {0, rows.va, rows.aa, rows.ay}, {0, rows.vy, rows.ay, rows.yy}}
		list := g.entries(buffer[:0], m, rows.mean, total.mean)
		for i, e := range list {
			mean[e.column] += e.mean * (rows.n / total.n)
			row := t.row(e.column)
			for _, f := range list[:i+1] {
				row[f.column] += sign * (about[e.part][f.part] + rows.n*e.mean*f.mean)
			}
		}
	}
	t.addOuter(mean, -sign*total.n)
	mean[0] = 1
	for _, e := range g.entries(buffer[:0], 0, total.mean, point{}) {
		mean[e.column] += e.mean
	}
	return clientMean{total.n, mean}
}

// term is a named combination of the coefficients. The columns are about the
// data's origin; a term is about zero, as users know it.
type term struct {
	name    string
	weights []float64
	offset  float64
}

func (g design) terms(d *data) []term {
	var terms []term
	add := func(name string, column int) []float64 {
		weights := make([]float64, g.fixed())
		weights[column] = 1
		terms = append(terms, term{name: name, weights: weights})
		return weights
	}
	intercept := add("intercept", 0)
	terms[0].offset = d.origin.y
	if g.velocity {
		add("velocity", velocityColumn)
		intercept[velocityColumn] = -d.origin.v
	}
	if g.acceleration {
		add("acceleration", g.accelerationColumn())
		intercept[g.accelerationColumn()] = -d.origin.a
	}
	for m := 1; m < g.methods; m++ {
		if weights := add(d.methods[m], g.methodColumn(m)); g.interaction {
			weights[g.slopeColumn(m)] = -d.origin.v
		}
	}
	for m := 1; m < g.methods && g.interaction; m++ {
		add("velocity:"+d.methods[m], g.slopeColumn(m))
	}
	return terms
}
