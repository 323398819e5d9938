package model

import "math"

// sample is a function's value f at x.
type sample struct{ x, f float64 }

// minimise finds the least value of f between low and high, to within tolerance
// in x, starting from the known sample best. It steps to the vertex of a parabola
// through the three best samples while that makes progress, and by the golden
// section otherwise (Brent 1973).
func minimise(low, high, tolerance float64, best sample, f func(float64) float64) sample {
	second, third := best, best
	var step, earlier float64
	for max(best.x-low, high-best.x) > 2*tolerance {
		wider := high - best.x
		if best.x-low > wider {
			wider = low - best.x
		}
		toVertex := vertex(best, second, third) - best.x
		if x := best.x + toVertex; x > low && x < high && math.Abs(toVertex) < math.Abs(earlier)/2 {
			earlier, step = step, toVertex
		} else {
			earlier, step = wider, wider*(2-math.Phi)
		}
		if math.Abs(step) < tolerance {
			step = math.Copysign(tolerance, wider)
		}
		next := sample{best.x + step, f(best.x + step)}
		worse := next
		switch {
		case next.f < best.f:
			worse = best
			best, second, third = next, best, second
		case next.f < second.f || second == best:
			second, third = next, second
		case next.f < third.f || third == best || third == second:
			third = next
		}
		if worse.x < best.x {
			low = worse.x
		} else {
			high = worse.x
		}
	}
	return best
}

// vertex is where the parabola through three samples turns, or NaN if there is none.
func vertex(a, b, c sample) float64 {
	p, q := (a.x-b.x)*(a.f-c.f), (a.x-c.x)*(a.f-b.f)
	return a.x - ((a.x-b.x)*p-(a.x-c.x)*q)/(2*(p-q))
}
