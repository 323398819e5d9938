package model

import "slices"

// jackknife solves one design again without each block of time, at a fixed
// variance ratio (Künsch 1989). Blocks hold all clients and entities, so what
// they have in common at one moment counts once.
type jackknife struct {
	*evidence
	design     design
	ratio      float64
	normal     triangle
	floors     []float64
	beta       []float64
	replicates map[cutKey][][]float64 // the coefficients without each block
}

func (e *evidence) jackknife(g design, ratio float64) *jackknife {
	l := newLikelihood(g, e.weighted)
	j := &jackknife{evidence: e, design: g, ratio: ratio, normal: newTriangle(l.within.size), replicates: map[cutKey][][]float64{}}
	l.normal(j.normal, ratio)
	for i := range j.normal.size {
		// Taking a block out may empty a column, up to rounding.
		j.floors = append(j.floors, 1e-11*j.normal.row(i)[i])
	}
	j.beta = j.solve(j.copyOfNormal())
	return j
}

func (j *jackknife) copyOfNormal() triangle {
	return triangle{j.normal.size, slices.Clone(j.normal.values)}
}

func (j *jackknife) solve(t triangle) []float64 {
	t.factor(j.floors)
	return t.coefficients()
}

func (j *jackknife) addClient(t triangle, groups []moments, sign float64) {
	c := j.design.addWithin(t, groups, sign)
	t.addOuter(c.mean, sign*c.weight(j.ratio))
}

func (j *jackknife) without(key cutKey) [][]float64 {
	if replicates, ok := j.replicates[key]; ok {
		return replicates
	}
	c := j.cut(key)
	others := j.copyOfNormal()
	for _, client := range c.clients {
		j.addClient(others, j.weighted[client], -1)
	}
	t, rest := newTriangle(others.size), make([]moments, len(j.methods))
	for _, block := range c.groups {
		copy(t.values, others.values)
		for i, client := range c.clients {
			copy(rest, j.weighted[client])
			for m := range rest {
				rest[m].merge(&block[i][m], -1)
			}
			j.addClient(t, rest, 1)
		}
		j.replicates[key] = append(j.replicates[key], j.solve(t))
	}
	return j.replicates[key]
}

// spread returns a function of the coefficients with its standard error, from
// blocks that suit memory. Its degrees of freedom are one less than the fewest
// blocks that hold any one of methods, or than all blocks if none is named.
func (j *jackknife) spread(of func(beta []float64) float64, memory float64, methods ...int) uncertain {
	u := uncertain{value: of(j.beta)}
	seconds := slices.Max(j.seconds)
	for _, m := range methods {
		seconds = min(seconds, j.seconds[m])
	}
	if seconds < minSeconds {
		return u
	}
	var squares float64
	var total int
	holding := make([]int, len(methods))
	for run := range j.runs {
		blocks := j.blocks(run, memory)
		total += blocks
		for _, beta := range j.without(cutKey{run, blocks}) {
			shift := of(beta) - u.value
			squares += shift * shift
		}
		for i, m := range methods {
			for _, block := range j.blockLevels(m, run, blocks) {
				holding[i] += count(block.n > 0)
			}
		}
	}
	u.se, u.df = jackknifeSE(squares, total), slices.Min(append(holding, total))-1
	return u
}

// residuals is the mean residual of method m in each half second.
func (j *jackknife) residuals(m int) signal {
	return func(run, at int) (float64, bool) {
		l, ok := j.level(m, run, at)
		if !ok {
			return 0, false
		}
		mean := l.mean()
		return mean.y - j.design.predict(j.beta, m, mean), true
	}
}

// pooledResiduals is the mean residual of all methods in each half second.
func (j *jackknife) pooledResiduals(run, at int) (float64, bool) {
	var n, sum float64
	for m := range j.methods {
		if l, ok := j.level(m, run, at); ok {
			n += l.n
			sum += l.sum.y - l.n*j.design.predict(j.beta, m, l.mean())
		}
	}
	return sum / n, n > 0
}

// difference returns method a's disparity less b's at equal velocity, and
// whether the two ran on the same tracks at the same time.
func (j *jackknife) difference(a, b int) (u uncertain, paired bool) {
	first, second := j.residuals(a), j.residuals(b)
	memory, shared := j.memory(func(run, at int) (float64, bool) {
		x, hasFirst := first(run, at)
		y, hasSecond := second(run, at)
		return x - y, hasFirst && hasSecond
	})
	paired = j.shareTrack(a, b) && float64(shared)*slotSeconds >= min(j.seconds[a], j.seconds[b])/2
	if !paired {
		ofFirst, _ := j.memory(first)
		ofSecond, _ := j.memory(second)
		memory = max(memory, ofFirst, ofSecond)
	}
	return j.spread(func(beta []float64) float64 {
		return j.design.predict(beta, a, point{}) - j.design.predict(beta, b, point{})
	}, memory, a, b), paired
}

// addLines gives each of methods, which is by method, its line on velocity.
func (j *jackknife) addLines(methods []Method) {
	for m := range methods {
		memory, _ := j.memory(j.residuals(m))
		slope := j.spread(func(beta []float64) float64 {
			if m == 0 {
				return beta[velocityColumn]
			}
			return beta[velocityColumn] + beta[j.design.slopeColumn(m)]
		}, memory, m).estimate()
		methods[m].Slope = &slope
		methods[m].Intercept = finite(j.origin.y + j.design.predict(j.beta, m, point{v: -j.origin.v}))
	}
}

// effect returns the coefficient in column, of a predictor that explains that sum of squares.
func (j *jackknife) effect(column int, explained float64) *Effect {
	memory, _ := j.memory(j.pooledResiduals)
	effect := &Effect{Estimate: j.spread(func(beta []float64) float64 { return beta[column] }, memory).estimate()}
	if disparityVaries(&j.all, j.origin) {
		effect.R2Gain = min(1, explained/j.all.yy)
	}
	// A coefficient that is only rounding has an interval as small as itself.
	effect.Clear = effect.CI != nil && (effect.CI[0] > 0 || effect.CI[1] < 0) && effect.R2Gain > exactShare
	return effect
}

func (j *jackknife) velocityEffect(unit string) *Effect {
	within := j.withinMethods()
	effect := j.effect(velocityColumn, within.vy/within.vv*within.vy)
	effect.Text = velocitySentence(effect, unit)
	return effect
}

func (j *jackknife) accelerationEffect() *Effect {
	within := j.withinMethods()
	aa, ay := within.aa, within.ay
	if j.design.velocity {
		aa -= within.va / within.vv * within.va
		ay -= within.va / within.vv * within.vy
	}
	effect := j.effect(j.design.accelerationColumn(), ay/aa*ay)
	effect.Text = accelerationSentence(effect)
	return effect
}
