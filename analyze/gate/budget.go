package gate

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/disparity/disparity/analyze"
)

// A Budget is what Check holds an analysis to.
type Budget struct {
	// Unit, if set, is the unit that the limits were written in. Logs in another are refused.
	Unit string
	// Rules all apply: none overrides another.
	Rules []Rule
	Evidence
}

// A Rule sets limits for the rows of analyze.Result.Groups that it selects. An
// empty selector takes every row. In names and label values, * stands for any text.
type Rule struct {
	Max []Limit

	Methods, Clients []string
	View             analyze.View
	Labels           map[string]string
}

func (r Rule) selects(row *analyze.Row) bool {
	for key, pattern := range r.Labels {
		if value, ok := row.Labels[key]; !ok || !matches(pattern, value) {
			return false
		}
	}
	return (r.View == "" || r.View == row.View) && matchesAny(r.Methods, row.Method) && matchesAny(r.Clients, row.Client)
}

// scope describes the selectors; it is empty if there are none.
func (r Rule) scope() string {
	var parts []string
	if len(r.Methods) > 0 {
		parts = append(parts, "method "+strings.Join(r.Methods, " or "))
	}
	if len(r.Clients) > 0 {
		parts = append(parts, "client "+strings.Join(r.Clients, " or "))
	}
	if r.View != "" {
		parts = append(parts, fmt.Sprintf("view %s", r.View))
	}
	for _, key := range slices.Sorted(maps.Keys(r.Labels)) {
		parts = append(parts, key+"="+r.Labels[key])
	}
	return strings.Join(parts, ", ")
}

// idle returns the parts of r that select none of rows: r itself, or r narrowed
// to each method or client that it names in vain.
func (r Rule) idle(rows []analyze.Row) []Rule {
	selectsNone := func(r Rule) bool {
		return !slices.ContainsFunc(rows, func(row analyze.Row) bool { return r.selects(&row) })
	}
	if selectsNone(r) {
		return []Rule{r}
	}
	var parts []Rule
	for _, method := range r.Methods {
		parts = append(parts, Rule{r.Max, []string{method}, r.Clients, r.View, r.Labels})
	}
	for _, client := range r.Clients {
		parts = append(parts, Rule{r.Max, r.Methods, []string{client}, r.View, r.Labels})
	}
	return slices.DeleteFunc(parts, func(part Rule) bool { return !selectsNone(part) })
}

func matchesAny(patterns []string, name string) bool {
	return len(patterns) == 0 || slices.ContainsFunc(patterns, func(pattern string) bool { return matches(pattern, name) })
}

// matches reports whether name fits pattern, in which only * is special.
func matches(pattern, name string) bool {
	parts := strings.Split(pattern, "*")
	rest, ok := strings.CutPrefix(name, parts[0])
	if len(parts) == 1 || !ok {
		return ok && rest == ""
	}
	for _, part := range parts[1 : len(parts)-1] {
		if _, rest, ok = strings.Cut(rest, part); !ok {
			return false
		}
	}
	return strings.HasSuffix(rest, parts[len(parts)-1])
}
