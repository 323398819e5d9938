package plain

import (
	"strings"

	"github.com/olekukonko/tablewriter/pkg/twwidth"
)

// Width is the number of terminal columns that text is laid out for.
const Width = 100

// Paragraph returns s as Text, in lines of at most Width columns that each end
// in a newline. The first starts with prefix, and the rest are indented as far.
func Paragraph(prefix, s string) string {
	indent := twwidth.Width(prefix)
	return prefix + strings.Join(wrap(Text(s), Width-indent), "\n"+strings.Repeat(" ", indent)) + "\n"
}

// wrap cuts s into lines of at most width columns: at a space, else before a
// parameter or a path's next part, else anywhere. Nothing is left out, because
// long names tend to differ at their ends.
func wrap(s string, width int) []string {
	var lines []string
	for {
		fits := fittingBytes(s, width)
		if fits == len(s) {
			return append(lines, s)
		}
		cut := strings.LastIndexByte(s[:fits+1], ' ')
		if cut > 0 && s[cut-1] >= '0' && s[cut-1] <= '9' {
			// A number stays with its unit, if the line has an earlier space.
			if earlier := strings.LastIndexByte(s[:cut], ' '); earlier > cut/2 {
				cut = earlier
			}
		}
		if cut <= 0 {
			cut = strings.LastIndexAny(s[:fits+1], ":/,")
		}
		if cut <= 0 {
			cut = fits
		}
		lines = append(lines, strings.TrimRight(s[:cut], " "))
		s = strings.TrimLeft(s[cut:], " ")
	}
}

// fittingBytes returns the length of the longest start of s that fits width,
// which is at least one character.
func fittingBytes(s string, width int) int {
	for i, r := range s {
		if width -= twwidth.Width(string(r)); width < 0 && i > 0 {
			return i
		}
	}
	return len(s)
}

// Shorten returns s as Text of at most limit characters, with its middle left out if need be.
func Shorten(s string, limit int) string {
	runes := []rune(Text(s))
	if len(runes) <= limit {
		return string(runes)
	}
	head := (limit - 1) / 2
	return string(runes[:head]) + "…" + string(runes[len(runes)-(limit-1-head):])
}
