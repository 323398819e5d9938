// Package number reads decimal numbers: quickly as programs write them, and
// carefully as locales and spreadsheets spell them.
package number

import (
	"encoding/binary"
	"math"
	"math/bits"
	"strconv"
)

// Padding is how many bytes must follow the first byte after a number for
// Digits, Integer and Float, which load many at a time.
const Padding = 16

const (
	maxIntegerDigits  = 18
	maxMantissaDigits = 19 // what always fits 64 bits
	everyByte         = 0x0101010101010101
)

var (
	powersOf10 = powers(10)
	powersOf5  = powers(5)
)

// powers returns base to the powers 0 to 31, of which the last overflow.
func powers(base uint64) (p [32]uint64) {
	p[0] = 1
	for i := 1; i < len(p); i++ {
		p[i] = p[i-1] * base
	}
	return p
}

// load returns eight bytes with '0' taken off each, so that digits are their values.
func load(b []byte) uint64 { return binary.LittleEndian.Uint64(b) ^ '0'*everyByte }

// countDigits returns how many digits a loaded word starts with.
func countDigits(word uint64) int {
	// Adding 0x76 sets the top bit of a byte over 9. A carry only spoils later bytes.
	return bits.TrailingZeros64((word+0x76*everyByte|word)&(0x80*everyByte)) >> 3
}

// valueOf returns the number that the first count digits of word spell, for a count of 1 to 8.
func valueOf(word uint64, count int) uint64 {
	word <<= uint(64-8*count) & 63
	word = word * (10<<8 + 1) >> 8 & 0x00ff00ff00ff00ff    // four numbers of two digits
	word = word * (100<<16 + 1) >> 16 & 0x0000ffff0000ffff // two of four
	return word * (10000<<32 + 1) >> 32
}

// Digits reads up to 18 digits at b[at:] and returns where they end, which is at if it cannot.
func Digits(b []byte, at int) (value int64, end int) {
	word := load(b[at : at+8])
	count := countDigits(word)
	if count == 0 {
		return 0, at
	}
	if count < 8 {
		return int64(valueOf(word, count)), at + count
	}
	sum, end, fits := appendDigits(valueOf(word, 8), b, at+8)
	if !fits || end-at > maxIntegerDigits {
		return 0, at
	}
	return int64(sum), end
}

// Integer is Digits with an optional minus sign.
func Integer(b []byte, at int) (value int64, end int) {
	if b[at] != '-' {
		return Digits(b, at)
	}
	if value, end = Digits(b, at+1); end == at+1 {
		return 0, at
	}
	return -value, end
}

// appendDigits continues mantissa with the digits at b[at:].
func appendDigits(mantissa uint64, b []byte, at int) (sum uint64, end int, fits bool) {
	fits = true
	for {
		word := load(b[at : at+8])
		count := countDigits(word)
		if count == 0 {
			return mantissa, at, fits
		}
		if mantissa >= powersOf10[(maxMantissaDigits-count)&31] {
			fits = false
		}
		mantissa = mantissa*powersOf10[count&31] + valueOf(word, count)
		if at += count; count < 8 {
			return mantissa, at, fits
		}
	}
}

// Float reads a number in JSON's syntax at b[at:] and returns where it ends,
// which is at if there is none. The value is the one that strconv gives.
func Float(b []byte, at int) (value float64, end int) {
	text := (*[Padding]byte)(b[at : at+Padding])
	// Signs are as good as random, so they are handled without a branch.
	var minus int
	if text[0] == '-' {
		minus = 1
	}
	word := load(text[minus&1:])
	whole := countDigits(word)
	if whole == 0 {
		return 0, at
	}
	if whole == 8 {
		return slowFloat(b, at)
	}
	digits, size := whole, minus+whole
	if text[size&15] == '.' {
		// Close the gap that the point leaves, so that all digits convert at once.
		wholeBytes := uint64(1)<<(8*whole&63) - 1
		word = word&wholeBytes | load(text[minus&1+1:])&^wholeBytes
		if digits = countDigits(word); digits == whole {
			return 0, at
		}
		size = minus + digits + 1
	}
	mantissa := valueOf(word, digits)
	if next := text[size&15]; next|0x20 == 'e' || isDigit(next) {
		return finishFloat(b, at, at+size, mantissa, digits-whole)
	}
	// Both numbers are exact, so the division rounds correctly (Clinger, 1990).
	return float64(int64(mantissa)) / signedPowersOf10[minus&1][(digits-whole)&7], at + size
}

var signedPowersOf10 = [2][8]float64{{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7}, {-1, -1e1, -1e2, -1e3, -1e4, -1e5, -1e6, -1e7}}

// finishFloat reads the further decimals and the exponent, from b[from:], of the number that Float has begun.
func finishFloat(b []byte, at, from int, mantissa uint64, decimals int) (value float64, end int) {
	mantissa, end, fits := appendDigits(mantissa, b, from)
	decimals += end - from
	if b[end]|0x20 == 'e' {
		exponent, after := Integer(b, end+1)
		if b[end+1] == '+' {
			exponent, after = Digits(b, end+2)
		}
		fits = fits && isDigit(b[after-1]) && -maxPowerOf5 <= exponent && exponent <= maxPowerOf5
		decimals, end = decimals-int(exponent), after
	}
	if !fits || decimals < 0 || decimals > maxPowerOf5 {
		return slowFloat(b, at)
	}
	var sign uint64
	if b[at] == '-' {
		sign = 1
	}
	return math.Float64frombits(math.Float64bits(divide(mantissa, decimals)) | sign<<63), end
}

const maxPowerOf5 = 27 // the last that fits 64 bits

// divide returns mantissa / 10^decimals, correctly rounded, by long division.
func divide(mantissa uint64, decimals int) float64 {
	if mantissa == 0 {
		return 0
	}
	divisor := powersOf5[decimals&31]
	up, down := bits.LeadingZeros64(mantissa), bits.LeadingZeros64(divisor)
	mantissa, divisor = mantissa<<(up&63), divisor<<(down&63)
	// The quotient has 62 or 63 bits. A remainder sets the lowest, so that
	// the conversion cannot mistake it for a tie.
	quotient, remainder := bits.Div64(mantissa>>2, mantissa<<62, divisor)
	quotient |= min(remainder, 1)
	exponent := down - up - 62 - decimals
	return float64(int64(quotient)) * math.Float64frombits(uint64(1023+exponent)<<52)
}

// slowFloat is Float for very long, large and small numbers.
func slowFloat(b []byte, at int) (value float64, end int) {
	end = skipDigits(b, at+1)
	if b[end] == '.' {
		if !isDigit(b[end+1]) {
			return 0, at
		}
		end = skipDigits(b, end+1)
	}
	if b[end]|0x20 == 'e' {
		if end++; b[end] == '+' || b[end] == '-' {
			end++
		}
		end = skipDigits(b, end)
	}
	value, err := strconv.ParseFloat(string(b[at:end]), 64)
	if err != nil {
		return 0, at
	}
	return value, end
}

func isDigit(c byte) bool { return c-'0' <= 9 }

func skipDigits(b []byte, at int) int {
	for at < len(b) && isDigit(b[at]) {
		at++
	}
	return at
}
