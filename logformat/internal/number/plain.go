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
// Digits and Float, which load eight at a time.
const Padding = 8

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

// leadingDigits returns the next eight bytes with '0' taken off each, and how many of them are digits.
func leadingDigits(b []byte, at int) (word uint64, count int) {
	word = binary.LittleEndian.Uint64(b[at:at+8]) ^ '0'*everyByte
	// Adding 0x76 sets the top bit of a byte over 9. A carry only spoils later bytes.
	return word, bits.TrailingZeros64((word+0x76*everyByte|word)&(0x80*everyByte)) >> 3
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
	word, count := leadingDigits(b, at)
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

// appendDigits continues mantissa with the digits at b[at:].
func appendDigits(mantissa uint64, b []byte, at int) (sum uint64, end int, fits bool) {
	fits = true
	for {
		word, count := leadingDigits(b, at)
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
	// Signs are as good as random, so they are handled without a branch.
	var minus int
	if b[at] == '-' {
		minus = 1
	}
	end = at + minus
	word, count := leadingDigits(b, end)
	if count == 0 {
		return 0, at
	}
	mantissa, fits, decimals := valueOf(word, count), true, 0
	if end += count; count == 8 {
		return slowFloat(b, at)
	}
	if b[end] == '.' {
		if word, decimals = leadingDigits(b, end+1); decimals == 0 {
			return 0, at
		}
		mantissa = mantissa*powersOf10[decimals&31] + valueOf(word, decimals)
		first := end + 1
		if end = first + decimals; decimals == 8 {
			mantissa, end, fits = appendDigits(mantissa, b, end)
			decimals = end - first
		}
	}
	switch {
	case !fits || decimals > maxPowerOf5 || b[end]|0x20 == 'e':
		return slowFloat(b, at)
	case mantissa < 1<<53 && decimals < maxMantissaDigits:
		// Both numbers are exact, so the division rounds correctly (Clinger, 1990).
		value = float64(int64(mantissa)) / float64(int64(powersOf10[decimals&31]))
	default:
		value = divide(mantissa, decimals)
	}
	return math.Float64frombits(math.Float64bits(value) | uint64(minus)<<63), end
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

// slowFloat is Float for exponents and very long numbers.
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
