//go:build !unix

package main

import (
	"math"
	"os"
)

// peakBytes is unknown here.
func peakBytes(*os.ProcessState) float64 { return math.NaN() }
