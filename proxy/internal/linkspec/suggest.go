package linkspec

import (
	"strings"

	"github.com/xrash/smetrics"
)

// Suggest returns the end of a message about a misspelt word: the nearest known
// word, else all of them if they are few.
func Suggest(word string, known []string) string {
	best, least := "", 3
	for _, k := range known {
		if d := smetrics.WagnerFischer(strings.ToLower(word), k, 1, 1, 1); d < least && d < len(k) {
			best, least = k, d
		}
	}
	switch {
	case best != "":
		return ": did you mean " + best + "?"
	case len(known) <= 30:
		return ": use one of " + strings.Join(known, ", ")
	}
	return ": lagproxy --help lists them"
}
