package model

import "math"

// triangle is the lower half of a symmetric matrix, row by row, or its
// Cholesky factor. It is used in place of gonum's because the jackknife needs a
// factor that survives an empty column.
type triangle struct {
	size   int
	values []float64
}

func newTriangle(size int) triangle {
	return triangle{size, make([]float64, size*(size+1)/2)}
}

func (t triangle) row(i int) []float64 {
	start := i * (i + 1) / 2
	return t.values[start : start+i+1]
}

// addOuter adds weight × zzᵀ.
func (t triangle) addOuter(z []float64, weight float64) {
	for i, zi := range z {
		if zi == 0 {
			continue
		}
		row, scale := t.row(i), weight*zi
		for j, zj := range z[:len(row)] {
			row[j] += scale * zj
		}
	}
}

// quadratic returns zᵀTz, taking z as padded with zeros.
func (t triangle) quadratic(z []float64) float64 {
	var sum float64
	for i, zi := range z {
		row := t.row(i)
		sum += zi * (2*dot(row[:i], z) + row[i]*zi)
	}
	return sum
}

// factor replaces t by its Cholesky factor, but leaves the last pivot squared:
// with the response in the last column, that is the residual sum of squares. A
// column whose pivot is not above its floor is set to zero and so left out;
// factor reports whether all were kept.
func (t triangle) factor(floors []float64) (full bool) {
	full = true
	for i := range t.size {
		row := t.row(i)
		t.solve(row[:i])
		row[i] -= dot(row[:i], row)
		switch {
		case i == t.size-1:
		case row[i] > floors[i]:
			row[i] = math.Sqrt(row[i])
		default:
			clear(row)
			full = false
		}
	}
	return full
}

// solve replaces z by L⁻¹z, where L is the leading len(z) rows of the factor.
func (t triangle) solve(z []float64) {
	first := 0
	for first < len(z) && z[first] == 0 {
		first++
	}
	for i := first; i < len(z); i++ {
		if row := t.row(i); row[i] == 0 {
			z[i] = 0
		} else {
			z[i] = (z[i] - dot(row[first:i], z[first:])) / row[i]
		}
	}
}

// coefficients returns the least-squares solution that the factor holds.
func (t triangle) coefficients() []float64 {
	p := t.size - 1
	beta := append([]float64(nil), t.row(p)[:p]...)
	for i := p - 1; i >= 0; i-- {
		row := t.row(i)
		if row[i] == 0 {
			continue
		}
		beta[i] /= row[i]
		for j := range i {
			beta[j] -= row[j] * beta[i]
		}
	}
	return beta
}

// dot multiplies a by as much of b. Four sums keep the processor's adders busy.
func dot(a, b []float64) float64 {
	var s0, s1, s2, s3 float64
	b = b[:len(a)]
	for len(a) >= 4 && len(b) >= 4 {
		s0 += a[0] * b[0]
		s1 += a[1] * b[1]
		s2 += a[2] * b[2]
		s3 += a[3] * b[3]
		a, b = a[4:], b[4:]
	}
	for i, x := range a {
		s0 += x * b[i]
	}
	return s0 + s1 + s2 + s3
}
