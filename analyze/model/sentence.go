package model

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// figures formats an estimate that has an interval, times sign. All three get
// the same decimals: two digits of the largest, and more if the interval needs them.
func figures(e Estimate, sign float64) (value, low, high string) {
	a, b := sign*e.CI[0], sign*e.CI[1]
	largest, decimals := max(math.Abs(a), math.Abs(b)), 2
	if largest > 0 {
		decimals = 1 - int(math.Floor(math.Log10(largest)))
		if width := math.Abs(b - a); width > 0 {
			decimals = min(decimals+2, max(decimals, -int(math.Floor(math.Log10(width)))))
		}
	}
	format := func(x float64) string {
		text := strconv.FormatFloat(x, 'f', min(max(decimals, 0), 15), 64)
		if strings.Trim(text, "-0.") == "" {
			return strings.TrimPrefix(text, "-")
		}
		return text
	}
	return format(sign * e.Value), format(min(a, b)), format(max(a, b))
}

func withUnit(value, unit string) string { return strings.TrimSpace(value + " " + unit) }

// verdictSentence words a verdict that has an interval, one of tested comparisons.
func verdictSentence(v *Verdict, unit string, tested int) string {
	direction, sign := Further, 1.0
	if v.Difference.Value < 0 {
		direction, sign = Closer, -1
	}
	value, low, high := figures(v.Difference, sign)
	var text string
	if v.Outcome == Undecided {
		text = fmt.Sprintf("too little evidence to tell `%s` from `%s`: it looks %s %s, 95%% interval %s to %s",
			v.Method, v.Against, withUnit(value, unit), direction, low, high)
		if v.Difference.excludesZero() {
			text += fmt.Sprintf(", which could be chance among %d comparisons", tested)
		}
	} else {
		text = fmt.Sprintf("`%s` is %s %s than `%s`, 95%% interval %s to %s", v.Method, withUnit(value, unit), direction, v.Against, low, high)
	}
	if !v.Paired {
		text += " (on different tracks)"
	}
	return text
}

func velocitySentence(e *Effect, unit string) string {
	if e.CI == nil {
		return "too little evidence to say how disparity depends on velocity"
	}
	if !e.Clear {
		_, low, high := figures(e.Estimate, 1)
		return fmt.Sprintf("velocity has no clear effect on disparity: 95%% interval %s to %s s", low, high)
	}
	verb, sign := "adds", 1.0
	if e.Value < 0 {
		verb, sign = "removes", -1
	}
	step := "unit of velocity"
	if unit != "" {
		step = unit + "/s"
	}
	value, low, high := figures(e.Estimate, sign)
	return fmt.Sprintf("each %s %s %s of disparity, 95%% interval %s to %s", step, verb, withUnit(value, unit), low, high)
}

func accelerationSentence(e *Effect) string {
	if e.CI == nil {
		return "too little evidence to say how disparity depends on acceleration"
	}
	value, low, high := figures(e.Estimate, 1)
	if !e.Clear {
		return fmt.Sprintf("acceleration has no clear effect beyond velocity and method: 95%% interval %s to %s s²", low, high)
	}
	share := fmt.Sprintf("%.1f%%", 100*e.R2Gain)
	if e.R2Gain < 0.001 {
		share = "under 0.1%"
	}
	return fmt.Sprintf("acceleration explains %s of the variance beyond velocity and method: %s s², 95%% interval %s to %s", share, value, low, high)
}
