package gate

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/disparity/disparity/analyze/internal/plain"
)

// Without all, a table or list is cut to these lengths, to stay within two screens.
const (
	briefRows = 24
	briefGaps = 10
)

// WriteText writes the report for a terminal of 100 columns, without its
// warnings and notes. With all it lists every line, not just those that matter.
func (r *Report) WriteText(w io.Writer, all bool) error {
	return r.write(w, &layout{all: all})
}

// WriteMarkdown is like WriteText, for a pull request. It includes the warnings and notes.
func (r *Report) WriteMarkdown(w io.Writer, all bool) error {
	return r.write(w, &layout{all: all, markdown: true})
}

// A layout collects blocks of text in one of the two formats, and escapes them.
type layout struct {
	all, markdown bool
	blocks        []string
}

func (l *layout) paragraph(text string) string {
	if l.markdown {
		return plain.Markdown(text) + "\n\n"
	}
	return plain.Paragraph("", text)
}

func (l *layout) text(text string) { l.blocks = append(l.blocks, l.paragraph(text)) }

func (l *layout) list(title string, items []string, most int) {
	if len(items) == 0 {
		return
	}
	if len(items) > most && !l.all {
		items = append(items[:most:most], fmt.Sprintf("and %d more; --all lists them", len(items)-most))
	}
	block := l.paragraph(title)
	for _, item := range items {
		if l.markdown {
			block += "- " + plain.Markdown(item) + "\n"
		} else {
			block += plain.Paragraph("* ", item)
		}
	}
	l.blocks = append(l.blocks, block)
}

func (l *layout) table(title string, t plain.Table) {
	if len(t.Rows) == 0 {
		return
	}
	hidden := 0
	if len(t.Rows) > briefRows && !l.all {
		hidden, t.Rows = len(t.Rows)-briefRows, t.Rows[:briefRows]
	}
	render := t.Text
	if l.markdown {
		render = t.Markdown
	}
	l.blocks = append(l.blocks, l.paragraph(title)+render())
	if hidden > 0 {
		l.text(fmt.Sprintf("And %d more; --all lists them.", hidden))
	}
}

func (o Outcome) words() string { return strings.ReplaceAll(string(o), "-", " ") }

func (r *Report) write(w io.Writer, l *layout) error {
	verdict := strings.ToUpper(r.Outcome.words())
	if l.markdown {
		l.blocks = append(l.blocks, fmt.Sprintf("## disparity %s: %s\n", r.Command, verdict))
		l.text(r.Summary + ".")
	} else {
		l.text(verdict + ": " + r.Summary + ".")
	}
	var gaps []string
	for _, g := range r.gaps() {
		switch len(g.subjects) {
		case 0:
			gaps = append(gaps, g.reason)
		case 1:
			gaps = append(gaps, g.subjects[0]+": "+g.reason)
		default:
			gaps = append(gaps, fmt.Sprintf("%s and %d more: %s", g.subjects[0], len(g.subjects)-1, g.reason))
		}
	}
	l.list("Not enough evidence:", gaps, briefGaps)
	r.layOutChecks(l)
	r.layOutChanges(l)
	if l.markdown {
		l.list("Warnings:", r.Warnings, len(r.Warnings))
		l.list("Notes:", r.Notes, briefGaps)
	}
	for i, block := range l.blocks {
		l.blocks[i] = strings.TrimRight(block, "\n") + "\n"
	}
	_, err := io.WriteString(w, strings.Join(l.blocks, "\n"))
	return err
}

// severity orders outcomes, the worst first.
func (o Outcome) severity() int {
	return slices.Index([]Outcome{Fail, NotEnoughEvidence, Pass, Skipped}, o)
}

// worseThan orders checks by outcome, and then by how much of their limits they use.
func (c RowCheck) worseThan(other RowCheck) int {
	used := func(c RowCheck) float64 {
		if c.Value == nil {
			return -1
		}
		return *c.Value / math.Max(c.Limit, 1e-12)
	}
	return cmp.Or(cmp.Compare(c.Outcome.severity(), other.Outcome.severity()), cmp.Compare(used(other), used(c)))
}

func (r *Report) layOutChecks(l *layout) {
	limits := plain.Table{Columns: plain.Columns(3, "result", "limit", "worst row", "value", "passed")}
	rows := plain.Table{Columns: plain.Columns(3, "result", "limit", "row", "value")}
	byRule, rules := map[string][]RowCheck{}, []string{}
	severalSessions := r.hasSeveralSessions()
	cells := func(c RowCheck) []string {
		m, _ := findMeasure(c.Measure) // it came from a measure
		return []string{c.Outcome.words(), c.rule(), c.subject(severalSessions), c.valueText(m, r.Unit)}
	}
	for _, c := range r.Checks {
		if byRule[c.rule()] == nil {
			rules = append(rules, c.rule())
		}
		byRule[c.rule()] = append(byRule[c.rule()], c)
	}
	for _, rule := range rules {
		checks, passed := byRule[rule], 0
		slices.SortStableFunc(checks, RowCheck.worseThan)
		for _, c := range checks {
			if c.Outcome == Pass {
				passed++
			}
			if c.Outcome == Fail || l.all {
				rows.Add(cells(c)...)
			}
		}
		limits.Add(append(cells(checks[0]), fmt.Sprintf("%d of %d", passed, len(checks)))...)
	}
	l.table("Limits:", limits)
	if l.all {
		l.table("All checks:", rows)
	} else if len(rows.Rows) > 1 {
		l.table("Broken limits:", rows)
	}
}

func (r *Report) layOutChanges(l *layout) {
	if len(r.Changes) == 0 {
		return
	}
	order := []Finding{Regression, Improvement, Unknown, WithinNoise, TooSmall}
	changes := slices.Clone(r.Changes)
	slices.SortStableFunc(changes, func(a, b Change) int { return slices.Index(order, a.Finding) - slices.Index(order, b.Finding) })
	title := "Changes, with 95% intervals:"
	if !l.all && len(changes) > briefRows {
		title = "Clear changes, means and lags, with 95% intervals (--all adds the rest):"
		changes = slices.DeleteFunc(changes, func(c Change) bool {
			return c.Finding != Regression && c.Finding != Improvement && c.group() != meansAndLags
		})
	}
	severalPools := slices.ContainsFunc(changes, func(c Change) bool { return c.Pool != changes[0].Pool })
	t := plain.Table{Columns: plain.Columns(3, "finding", "method", "measure", "before", "after", "change", "interval", "smallest")}
	var renames []string
	for _, c := range changes {
		if c.Method != c.MethodAfter && !slices.Contains(renames, c.methods()) {
			renames = append(renames, c.methods())
		}
		// The old name is the shorter, but it may have several successors.
		if c.Method != c.MethodAfter && slices.ContainsFunc(changes, func(other Change) bool { return other.Method == c.Method && other.MethodAfter != c.MethodAfter }) {
			c.Method = c.MethodAfter
		}
		c.MethodAfter = c.Method
		m, _ := findMeasure(c.Measure) // it came from a measure
		if !severalPools {
			c.Pool = ""
		}
		show := c.formatter(m)
		t.Add(strings.ReplaceAll(string(c.Finding), "-", " "), strings.TrimPrefix(c.subject(), "remote "), m.heading(r.Unit),
			show(c.Before), show(c.After), c.changeText(m), c.intervalText(m), show(c.Smallest))
	}
	l.list("Matched under another name:", renames, briefGaps)
	l.table(title, t)
	l.text("A regression is worse by at least the smallest effect, and beyond the noise after allowing for the number of figures compared.")
}

// formatter returns a function that gives all of a change's figures the same decimals, and no unit.
func (c Change) formatter(m *measure) func(*float64) string {
	scaled := func(x *float64) *float64 {
		if x != nil && m.dimension == share {
			return new(100 * *x)
		}
		return x
	}
	var largest float64
	for _, x := range []*float64{c.Before, c.After, c.Smallest} {
		if x != nil {
			largest = max(largest, *x)
		}
	}
	decimals := plain.DecimalsFor(scaled(&largest))
	// Beside a large change, the smallest effect keeps a digit.
	if c.Smallest != nil && *c.Smallest > 0 {
		decimals = max(decimals, plain.DecimalsFor(scaled(c.Smallest))-2)
	}
	return func(x *float64) string { return decimals.Round(scaled(x)) }
}

func (c Change) changeText(m *measure) string {
	text := c.formatter(m)(c.Change)
	if c.Change != nil && *c.Change > 0 && strings.Trim(text, "0.") != "" {
		return "+" + text
	}
	return text
}

func (c Change) intervalText(m *measure) string {
	if c.CI == nil {
		return plain.Missing
	}
	show := c.formatter(m)
	return show(&c.CI[0]) + " to " + show(&c.CI[1])
}
