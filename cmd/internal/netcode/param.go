package netcode

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// longestParam bounds every duration, and so the history that a method keeps.
const longestParam = 10 * time.Second

// A Param is a setting of a method. Its values are text, as a spec writes them.
type Param struct {
	Name    string
	Default string
	Help    string
	Sweep   []string // a few values worth comparing, the default among them; nil if there are none. No remote method has one in units of length

	// parse returns nanoseconds, a plain number or the index of a choice.
	parse func(text string) (float64, error)
}

func parseDuration(text string) (float64, error) {
	d, err := time.ParseDuration(text)
	if err != nil {
		if _, err := strconv.ParseUint(text, 10, 32); err == nil {
			return 0, fmt.Errorf("%s needs a unit: write %sms", text, text)
		}
		return 0, fmt.Errorf("%q is not a duration: write one such as 100ms", text)
	}
	if d < 0 || d > longestParam {
		return 0, fmt.Errorf("%s is out of range: give 0 to %v", text, longestParam)
	}
	return float64(d), nil
}

func parseNumber(least, most float64) func(string) (float64, error) {
	return func(text string) (float64, error) {
		x, err := strconv.ParseFloat(text, 64)
		if err != nil || !(x >= least && x <= most) {
			return 0, fmt.Errorf("%q is not a number from %g to %g", text, least, most)
		}
		return x, nil
	}
}

// parsePercent returns a share, 0 to 1.
func parsePercent(least, most float64) func(string) (float64, error) {
	return func(text string) (float64, error) {
		digits, signed := strings.CutSuffix(text, "%")
		x, err := parseNumber(least, most)(digits)
		if !signed || err != nil {
			return 0, fmt.Errorf("%q is not a percentage from %g%% to %g%%", text, least, most)
		}
		return x / 100, nil
	}
}

func parseChoice(choices ...string) func(string) (float64, error) {
	return func(text string) (float64, error) {
		i := slices.Index(choices, text)
		if i < 0 {
			return 0, fmt.Errorf("%q is not one of %s", text, strings.Join(choices, ", "))
		}
		return float64(i), nil
	}
}
