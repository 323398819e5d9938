package column

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestIntsComeBack(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 2000 {
		run, shift := make([]int64, 1+random.IntN(MaxLen)), random.IntN(65)
		for i := range run {
			run[i] = int64(random.Uint64()>>shift) + int64(i)*15625
		}
		packed := AppendInts(make([]byte, 0, MaxBytes), run)
		got := make([]int64, len(run))
		if rest := Ints(got, packed); len(rest) != 0 || !slices.Equal(got, run) || cap(packed) != MaxBytes {
			t.Fatalf("got %v and %d bytes more, want %v", got, len(rest), run)
		}
	}
}

func TestFloatsComeBack(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	odd := []float64{math.NaN(), math.Inf(-1), math.MaxFloat64, math.SmallestNonzeroFloat64, 1 << 51, -1 << 53, 0.1 + 0.2}
	for range 4000 {
		run := make([]float64, 1+random.IntN(MaxLen))
		size, decimals := math.Pow10(random.IntN(18)), math.Pow10(random.IntN(10))
		for i := range run {
			run[i] = math.Round(random.NormFloat64()*size*decimals) / decimals
		}
		if random.IntN(4) == 0 {
			run[random.IntN(len(run))] = odd[random.IntN(len(odd))]
		}
		got := make([]float64, len(run))
		rest := Floats(got, AppendFloats(make([]byte, 0, MaxBytes), run))
		if len(rest) != 0 || slices.Compare(got, run) != 0 {
			t.Fatalf("got %v, want %v", got, run)
		}
	}
}

func TestSmoothPositionsTakeTwoBytes(t *testing.T) {
	run := make([]float64, MaxLen)
	for i := range run {
		run[i] = math.Round((1000+5*math.Sin(float64(i)/64))*1e4) / 1e4
	}
	if n := len(AppendFloats(nil, run)); n > 2*MaxLen+16 {
		t.Errorf("%d bytes", n)
	}
}
