package number

import (
	"errors"
	"math"
	"math/big"
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

var plainNumber = regexp.MustCompile(`^-?\d+(\.\d+)?([eE][-+]?\d+)?`)

// checkAgainstStrconv reads whatever number s starts with.
func checkAgainstStrconv(t *testing.T, s string) {
	t.Helper()
	padded := []byte("7" + s + "," + strings.Repeat("7", Padding))
	got, end := Float(padded, 1)
	spelled := plainNumber.FindString(s)
	want, err := strconv.ParseFloat(spelled, 64)
	if end == 1 && (err != nil || spelled != s) {
		return // no number, or one followed by half of a fraction or exponent
	}
	if end-1 != len(spelled) || err != nil || math.Float64bits(got) != math.Float64bits(want) {
		t.Fatalf("Float(%q) = %v, %d bytes; strconv gives %v, %v", s, got, end-1, want, err)
	}
	digits := s[:len(s)-len(strings.TrimLeft(s, "0123456789"))]
	wantInteger, _ := strconv.ParseInt(digits, 10, 64)
	if len(digits) > maxIntegerDigits {
		digits, wantInteger = "", 0
	}
	if integer, end := Digits(padded, 1); integer != wantInteger || end-1 != len(digits) {
		t.Fatalf("Digits(%q) = %d, %d bytes", s, integer, end-1)
	}
}

var edgeCases = []string{
	"0", "-0", "-0.0", "1.", "-", ".5", "1e", "1e+", "1e400", "1e-400", "4.9e-324", "0e999999999999999999999", "1e0000000000000000001",
	"9007199254740993", "0.30000000000000004", "1234567.8", "12345678.9", "999999999999999999", "9999999999999999999",
	"1.8446744073709551616", "0.000000000000000000000000001", "0.0000000000000000000000000001", "1e22", "1e23", "1.5E-7", "123.456e+2",
}

func TestFloatMatchesStrconv(t *testing.T) {
	for _, s := range edgeCases {
		checkAgainstStrconv(t, s)
	}
	rng := rand.New(rand.NewPCG(1, 0))
	for range 10_000 {
		v := rng.NormFloat64() * math.Pow(10, float64(rng.IntN(30)-15))
		checkAgainstStrconv(t, strconv.FormatFloat(v, "feg"[rng.IntN(3)], rng.IntN(28)-1, 64))
		checkAgainstStrconv(t, strconv.FormatFloat(v, 'f', -1, 64))

		// Rounding is hardest next to the midpoint of two floats.
		midpoint := new(big.Float).SetPrec(60).Add(big.NewFloat(v), big.NewFloat(math.Nextafter(v, 0)))
		checkAgainstStrconv(t, midpoint.Quo(midpoint, big.NewFloat(2)).Text('g', 17+rng.IntN(3)))
	}
}

func FuzzFloat(f *testing.F) {
	for _, s := range edgeCases {
		f.Add(s)
	}
	f.Fuzz(checkAgainstStrconv)
}

func TestSpellings(t *testing.T) {
	for spelled, want := range map[string]float64{
		"+1.5": 1.5, "1,5": 1.5, ",5": 0.5, "5.": 5, "−1,5E−1": -0.15, "\u200e-2": -2, "0,125": 0.125, "1234,567": 1234.567, "1.234": 1.234,
		"1.234,5": 1234.5, "1,234.5": 1234.5, "1,234,567": 1234567, "1 234,567": 1234.567, "1'234.5": 1234.5,
	} {
		if got, err := new(Style).Float([]byte(spelled)); got != want || err != nil {
			t.Errorf("%q gives %v, %v; want %v", spelled, got, err, want)
		}
	}
	for _, spelled := range []string{"", "-", ".", "e5", "1e", "1 2", "1.2.3", "12,34.5", "1.234,567.8", "0.123.456", "1,5 m", "0x10", "1_000", "5-", "(5)", "--5"} {
		if got, err := new(Style).Float([]byte(spelled)); !errors.Is(err, errSyntax) {
			t.Errorf("%q gives %v, %v; want no number", spelled, got, err)
		}
	}
}

func TestDoubtfulNumbersFollowTheirFile(t *testing.T) {
	const refused = 0
	for _, c := range []struct {
		commaUsual         bool
		elsewhere, spelled string
		want               float64
	}{
		{false, "7", "1.234", 1.234},
		{false, "7", "1,234", refused},
		{true, "7", "1,234", 1.234},
		{true, "7", "1.234", refused},
		{true, "0.5", "1.234", 1.234},
		{true, "0.5", "1,234", refused},
		{false, "0,5", "1.234", refused},
		{false, "1.000,5", "1.234", 1234},
		{false, "1.000.000", "1,234", 1.234},
	} {
		style := Style{CommaUsual: c.commaUsual}
		style.Observe([]byte(c.elsewhere))
		if got, err := style.Float([]byte(c.spelled)); got != c.want || errors.Is(err, ErrAmbiguous) != (c.want == refused) {
			t.Errorf("%+v gives %v, %v", c, got, err)
		}
	}

	var style Style
	_, first := style.Float([]byte("1.234"))
	if _, second := style.Float([]byte("1.234,5")); first != nil || !errors.Is(second, ErrAmbiguous) {
		t.Errorf("a number that disproves an earlier reading gives %v, then %v", first, second)
	}
}

func TestIntegerShiftsExactly(t *testing.T) {
	for _, c := range []struct {
		spelled string
		shift   int
		want    int64
		exact   bool
	}{
		{"999999999999999999", 0, 999999999999999999, true},
		{"1798193938.000001", 6, 1798193938000001, true},
		{"-1.0000005", 6, -1000001, false},
		{"0.00000004", 6, 0, false},
		{"0.0005", 3, 1, false},
		{"1.5e3", 3, 1500000, true},
		{"96.0", 0, 96, true},
		{"0e30", 0, 0, true},
	} {
		if got, exact, err := new(Style).Integer([]byte(c.spelled), c.shift); got != c.want || exact != c.exact || err != nil {
			t.Errorf("%+v gives %d, %v, %v", c, got, exact, err)
		}
	}
}
