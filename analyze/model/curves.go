package model

import "math"

// math.Exp and math.Log1p would cost more than all the rest of a row. These two
// look up the nearest of tableSize knots and finish with a short Taylor series,
// which is good to 1e-11 and small enough to be inlined.
const (
	tableBits    = 10
	tableSize    = 1 << tableBits
	mantissaBits = 52
	exponentBias = 1023
)

var (
	powersOfTwo [tableSize]uint64 // the bits of 2^(i/tableSize), less what i adds to them in fastExp
	logKnots    [tableSize]struct{ log, slope float64 }
)

func init() {
	for i := range uint64(tableSize) {
		powersOfTwo[i] = math.Float64bits(math.Exp2(float64(i)/tableSize)) - i<<(mantissaBits-tableBits)
		x := 1 + (float64(i)+0.5)/tableSize
		logKnots[i].log, logKnots[i].slope = math.Log(x)-exponentBias*math.Ln2, 1/x
	}
}

// fastExp needs |x| under 700.
func fastExp(x float64) float64 {
	k := int64(x * (tableSize / math.Ln2))
	x -= float64(k) * (math.Ln2 / tableSize)
	return math.Float64frombits(powersOfTwo[k&(tableSize-1)]+uint64(k)<<(mantissaBits-tableBits)) * (1 + x + x*x*(0.5+x*(1.0/6)))
}

// fastLog needs a positive, normal x.
func fastLog(x float64) float64 {
	bits := math.Float64bits(x)
	knot := &logKnots[bits>>(mantissaBits-tableBits)&(tableSize-1)]
	x = math.Float64frombits(bits&(1<<mantissaBits-1)|exponentBias<<mantissaBits)*knot.slope - 1
	return float64(int64(bits>>mantissaBits))*math.Ln2 + knot.log + x + x*x*(x*(1.0/3)-0.5)
}
