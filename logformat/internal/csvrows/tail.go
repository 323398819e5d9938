package csvrows

import "bytes"

// A Tail remembers how recent rows ended. A last row without a line end may
// have been torn inside its last cell, and would still parse.
type Tail struct {
	recent [64][]byte
	count  int
}

// Add remembers the last cell of a row.
func (t *Tail) Add(cell Cell) {
	slot := &t.recent[t.count%len(t.recent)]
	*slot = append((*slot)[:0], cell.Text...)
	t.count++
}

// LooksWhole reports whether cell ends as earlier rows did: with a value that
// they had and none continued, or with as many digits as any of them.
func (t *Tail) LooksWhole(cell Cell, content Content) bool {
	if cell.Quoted {
		return true
	}
	seen, longEnough := false, content != Text && t.count > 0
	for _, earlier := range t.recent[:min(t.count, len(t.recent))] {
		if bytes.Equal(earlier, cell.Text) {
			seen = true
		} else if bytes.HasPrefix(earlier, cell.Text) {
			return false
		}
		longEnough = longEnough && asPrecise(cell.Text, earlier)
	}
	return seen || longEnough
}

// asPrecise reports whether a number has as many digits as an earlier one, or so many that the rest cannot matter.
func asPrecise(number, earlier []byte) bool {
	const enoughDecimals = 6
	if bytes.ContainsAny(earlier, "eE") {
		return false // a lost exponent changes everything
	}
	if decimals(number) == 0 && decimals(earlier) == 0 {
		return len(number) >= len(earlier)
	}
	return decimals(number) >= min(decimals(earlier), enoughDecimals)
}

func decimals(number []byte) int {
	if mark := bytes.LastIndexAny(number, ".,"); mark >= 0 {
		return len(number) - mark - 1
	}
	return 0
}
