// Package column packs short runs of numbers into few bytes, without loss.
//
// Logged numbers change little from one to the next and mostly have few
// decimals, so a sample that takes 72 bytes as it is read is held in about 10.
package column

import (
	"encoding/binary"
	"math"
	"slices"
)

// MaxLen is the most numbers in one run.
const MaxLen = 128

// MaxBytes is the most bytes that one run takes.
const MaxBytes = 8*MaxLen + 32

var le = binary.LittleEndian

// AppendInts packs a run of 1 to MaxLen integers: the first, the smallest step,
// and each step's excess over that, all at one width. Overflow wraps both ways.
func AppendInts(dst []byte, run []int64) []byte {
	least, most, previous := int64(math.MaxInt64), int64(math.MinInt64), run[0]
	for _, value := range run[1:] {
		least, most, previous = min(least, value-previous), max(most, value-previous), value
	}
	if len(run) == 1 {
		least, most = 0, 0
	}
	width := 0
	for spread := uint64(most - least); spread > 0; spread >>= 8 {
		width++
	}
	dst = binary.AppendVarint(dst, run[0])
	dst = binary.AppendVarint(dst, least)
	dst = append(dst, byte(width))
	if width == 0 {
		return dst
	}
	// Every number is stored as 8 bytes, of which the next overwrites the spare ones.
	at := len(dst)
	dst = slices.Grow(dst, width*len(run)+8)
	dst = dst[:cap(dst)]
	previous = run[0]
	for _, value := range run[1:] {
		le.PutUint64(dst[at:at+8:at+8], uint64(value-previous-least))
		at, previous = at+width, value
	}
	return dst[:at]
}

// Ints fills run with the integers packed at the start of src, and returns the
// rest. The capacity of src must reach 8 bytes beyond them.
func Ints(run []int64, src []byte) []byte {
	value, n := binary.Varint(src)
	least, m := binary.Varint(src[n:])
	width := int(src[n+m])
	src = src[n+m+1:]
	run[0] = value
	if width == 0 {
		for i := 1; i < len(run); i++ {
			value += least
			run[i] = value
		}
		return src
	}
	mask := ^uint64(0) >> (64 - 8*width)
	at := 0
	for i := 1; i < len(run); i++ {
		value += least + int64(le.Uint64(src[at:at+8])&mask)
		run[i] = value
		at += width
	}
	return src[at:]
}

// A run of floats starts with one of these, or with an index into scales.
const (
	constant = 0xfe
	verbatim = 0xff
)

var scales = [...]float64{1e2, 1e4, 1e6}

// AppendFloats packs a run of 1 to MaxLen floats: as one value if they are all
// alike, as integers if they have at most six decimals, and else as their bits.
func AppendFloats(dst []byte, run []float64) []byte {
	if !slices.ContainsFunc(run, func(v float64) bool { return math.Float64bits(v) != math.Float64bits(run[0]) }) {
		return le.AppendUint64(append(dst, constant), math.Float64bits(run[0]))
	}
	var buffer [MaxLen]int64
	ints := buffer[:len(run)]
	for i, scale := range scales {
		if scaleExactly(ints, run, scale) {
			return AppendInts(append(dst, byte(i)), ints)
		}
	}
	for i, v := range run {
		ints[i] = int64(math.Float64bits(v))
	}
	return AppendInts(append(dst, verbatim), ints)
}

// Adding rounder to a float leaves its nearest integer in the low bits.
const rounder = 3 << 51

// scaleExactly reports whether dividing ints by scale gives run back.
func scaleExactly(ints []int64, run []float64, scale float64) bool {
	for i, v := range run {
		// Whatever rounding or overflow makes of it, the check is what Floats will compute.
		whole := int64(math.Float64bits(v*scale+rounder) - math.Float64bits(rounder))
		if float64(whole)/scale != v {
			return false
		}
		ints[i] = whole
	}
	return true
}

// Floats is like Ints, for what AppendFloats packed. Zero may lose its sign.
func Floats(run []float64, src []byte) []byte {
	kind := src[0]
	if kind == constant {
		value := math.Float64frombits(le.Uint64(src[1:]))
		for i := range run {
			run[i] = value
		}
		return src[9:]
	}
	var buffer [MaxLen]int64
	ints := buffer[:len(run)]
	src = Ints(ints, src[1:])
	if kind == verbatim {
		for i, v := range ints {
			run[i] = math.Float64frombits(uint64(v))
		}
		return src
	}
	scale := scales[kind]
	for i, v := range ints {
		run[i] = float64(v) / scale
	}
	return src
}
