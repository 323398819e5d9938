package track

import (
	"math"
	"slices"
)

const (
	// MaxLag is the furthest, either way, that a lag is reported.
	MaxLag = 5.0
	// farLag is how far a track that fits badly is searched, to tell a lag beyond MaxLag from none.
	farLag = 60.0

	gridStep      = 0.04
	trackProbes   = 32
	windowProbes  = 12
	windowSeconds = 1.0
)

// A fit is a lag, and the mean distance that it leaves.
type fit struct {
	lag, cost     float64
	known, beyond bool
}

// A probeSet is a few frames that stand for many while a lag is searched for.
type probeSet struct {
	frames [trackProbes]*Frame
	n      int
	cursor Cursor
	near   float64 // a distance that is as good as none
	fine   float64 // a step of lag that is not worth taking
}

func (p *probeSet) enough(valid int) bool { return valid > 0 && 3*valid >= p.n }

// try returns the mean distance at a lag, and a step towards a better one:
// Gauss-Newton, weighted so as to minimise distances and not their squares.
func (p *probeSet) try(lag float64) (cost, step float64) {
	var pull, stiffness float64
	valid := 0
	for _, f := range p.frames[:p.n] {
		position, ok := p.cursor.Seek(f.T - lag)
		if !ok {
			continue
		}
		miss, v := position.Minus(f.Vector), p.cursor.velocity()
		distance := miss.Length()
		weight := 1 / (distance + p.near)
		cost += distance
		pull += weight * miss.Dot(v)
		stiffness += weight * v.Dot(v)
		valid++
	}
	if !p.enough(valid) {
		return math.Inf(1), 0
	}
	if stiffness > 0 {
		step = min(max(pull/stiffness, -0.25), 0.25)
	}
	return cost / float64(valid), step
}

// descend finds the best lag near a first guess.
func (p *probeSet) descend(lag float64) fit {
	cost, step := p.try(lag)
	for tries := 0; tries < 10 && math.Abs(step) > p.fine; tries++ {
		if nextCost, nextStep := p.try(lag + step); nextCost < cost {
			lag, cost, step = lag+step, nextCost, nextStep
		} else {
			step /= 3
		}
	}
	return fit{lag: lag, cost: cost, known: !math.IsInf(cost, 1)}
}

// within reports whether the distances at a lag have a mean below limit. It gives up early.
func (p *probeSet) within(lag, limit float64) bool {
	left := limit * float64(p.n)
	for _, f := range p.frames[:p.n] {
		position, ok := p.cursor.Seek(f.T - lag)
		if left -= position.Minus(f.Vector).Length(); !ok || left < 0 {
			return false
		}
	}
	return true
}

// scan returns the mean distance at the lags from -reach to reach steps, or +Inf.
func (m *Meter) scan(p *probeSet, step float64, reach int) []float64 {
	size := 2*reach + 1
	m.costs, m.counts = slices.Grow(m.costs[:0], size)[:size], slices.Grow(m.counts[:0], size)[:size]
	clear(m.costs)
	clear(m.counts)
	first, last := p.cursor.points[0].T, p.cursor.points[len(p.cursor.points)-1].T
	for _, f := range p.frames[:p.n] {
		from, to := min(float64(reach), (f.T-first)/step+1), max(float64(-reach), (f.T-last)/step-1)
		for k := int(from); k >= int(to); k-- {
			if position, ok := p.cursor.Seek(f.T - float64(k)*step); ok {
				m.costs[k+reach] += position.Minus(f.Vector).Length()
				m.counts[k+reach]++
			}
		}
	}
	for i, count := range m.counts {
		if m.costs[i] /= float64(count); !p.enough(int(count)) {
			m.costs[i] = math.Inf(1)
		}
	}
	return m.costs
}

// searchLag finds the one lag that best suits a whole track. Movement that
// repeats fits at several, so a longer lag must fit clearly better to win.
func (m *Meter) searchLag(truth *Truth) fit {
	if len(m.active) == 0 || truth.Typical <= truth.Still {
		return fit{}
	}
	p := probeSet{cursor: truth.Cursor(), near: 1e-3 * truth.Typical, fine: 2e-4, n: min(len(m.active), trackProbes)}
	for n := range p.n {
		if p.frames[n] = &m.Frames[m.active[n]]; len(m.active) > trackProbes {
			p.frames[n] = &m.Frames[m.active[spread(n, len(m.active))]]
		}
	}
	const reach = int(MaxLag/gridStep) + 3
	costs, grain := m.scan(&p, gridStep, reach), gridStep*truth.Typical
	best := fit{cost: math.Inf(1)}
	for n := range 2*reach + 1 {
		i := reach + (n+1)/2*(n%2*2-1) // 0, +1, -1, +2, ...
		before, after := costs[max(i-1, 0)], costs[min(i+1, 2*reach)]
		if math.IsInf(costs[i], 1) || costs[i] > before || costs[i] > after || costs[i] > 0.7*best.cost+grain/2 {
			continue
		}
		found := p.descend(float64(i-reach) * gridStep)
		// Where the logs end, the distance may have been about to fall further.
		cutShort := math.IsInf(before+after, 1) && found.cost > grain
		if !cutShort && found.cost < 0.7*best.cost-p.near {
			best = found
		}
	}
	chance := rank(slices.DeleteFunc(costs, func(c float64) bool { return math.IsInf(c, 1) }), 0.5)
	if atEdge := math.Abs(best.lag) > MaxLag+gridStep/4; atEdge || best.cost > max(0.3*chance, grain) {
		const farReach = int(farLag / gridStep / 2)
		costs = m.scan(&p, 2*gridStep, farReach)
		far := p.descend(float64(slices.Index(costs, slices.Min(costs))-farReach) * 2 * gridStep)
		if far.beyond = atEdge || math.Abs(far.lag) > MaxLag && far.cost < 0.3*min(best.cost, chance); far.beyond {
			return far
		}
	}
	if best.cost > max(0.9*chance, grain) {
		return fit{} // No shift is much better than any other.
	}
	best.cost = p.median(best.lag)
	return best
}

// median returns the distance that a lag leaves where it applies, if that is most of the time.
func (p *probeSet) median(lag float64) float64 {
	distances := make([]float64, 0, trackProbes)
	for _, f := range p.frames[:p.n] {
		if position, ok := p.cursor.Seek(f.T - lag); ok {
			distances = append(distances, position.Minus(f.Vector).Length())
		}
	}
	return rank(distances, 0.5)
}

// addWindows fits the lag second by second, and measures what is left once it is taken out.
func (m *Meter) addWindows(truth *Truth, whole fit, tally *Tally) {
	p := probeSet{cursor: truth.Cursor(), near: 1e-3 * truth.Typical, fine: 3e-3} // polish does the rest
	watcher := newWatcher(truth, m.Frames)
	lag := whole.lag
	for end := 0; end < len(m.Frames); {
		start := end
		limit := (math.Floor(m.Frames[start].T/windowSeconds) + 1) * windowSeconds
		for end++; end < len(m.Frames) && m.Frames[end].T < limit; {
			end++
		}
		frames, window := m.Frames[start:end], Window{Cell: CellOf(m.Frames[(start+end)/2].T), Lag: math.NaN()}
		if whole.beyond {
			tally.Windows = append(tally.Windows, window)
			continue
		}
		if whole.known {
			if found, ok := p.fitWindow(frames, truth, whole, lag); ok {
				lag, window.Lag = found, found
				tally.Windows = append(tally.Windows, window)
			}
		}
		watcher.watch(start, end, lag, tally)
	}
}

// fitWindow returns the lag of a second's frames, if the truth moves enough to show one.
func (p *probeSet) fitWindow(frames []Frame, truth *Truth, whole fit, previous float64) (lag float64, ok bool) {
	p.n = min(len(frames), windowProbes)
	for n := range p.n {
		// One from each twelfth, so that they are in order.
		from, to := n*len(frames)/p.n, (n+1)*len(frames)/p.n
		p.frames[n] = &frames[from+spread(n, to-from)]
	}
	best := p.descend(whole.lag)
	if poor := max(3*whole.cost, 0.02*truth.Typical); best.cost > poor {
		if math.Abs(previous-whole.lag) > gridStep/2 {
			if other := p.descend(previous); other.cost < 0.7*best.cost {
				best = other
			}
		}
		// The lag may have changed by more than a descent can follow.
		for n := 1; n <= 100 && best.known && best.cost > poor && p.n == windowProbes; n++ {
			if far := whole.lag + float64((n+1)/2*(n%2*2-1))*gridStep; p.within(far, 0.3*best.cost) {
				best = p.descend(far)
			}
		}
	}
	if !best.known {
		return 0, false
	}
	lag, ok = p.polish(frames, truth, best)
	return lag, ok && math.Abs(lag) <= MaxLag+gridStep/4
}

// polish takes one more step, over all the frames. Those that are far out count for less.
func (p *probeSet) polish(frames []Frame, truth *Truth, rough fit) (lag float64, ok bool) {
	var pull, stiffness float64
	far, still := 5*(rough.cost+p.near), truth.Still*truth.Still
	moving := 0
	for i := range frames {
		position, ok := p.cursor.Seek(frames[i].T - rough.lag)
		if !ok {
			continue
		}
		miss, v := position.Minus(frames[i].Vector), p.cursor.velocity()
		if square := v.Dot(v); square > still {
			weight := min(far*far/miss.Dot(miss), 1)
			pull += weight * miss.Dot(v)
			stiffness += weight * square
			moving++
		}
	}
	if moving == 0 || 5*moving < len(frames) {
		return 0, false
	}
	return rough.lag + min(max(pull/stiffness, -gridStep/2), gridStep/2), true
}
