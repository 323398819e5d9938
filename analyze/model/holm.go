package model

import (
	"cmp"
	"slices"
)

// Holm adjusts the p values of several comparisons for their number, in place,
// by Holm's step-down method. It reorders ps.
func Holm(ps []*float64) {
	slices.SortStableFunc(ps, func(a, b *float64) int { return cmp.Compare(*a, *b) })
	var floor float64
	for i, p := range ps {
		floor = max(floor, min(1, *p*float64(len(ps)-i)))
		*p = floor
	}
}
