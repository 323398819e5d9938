package plain

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/olekukonko/tablewriter/pkg/twwidth"
)

func TestEscapes(t *testing.T) {
	for _, c := range []struct {
		escape   func(string) string
		in, want string
	}{
		{Text, "žofie 東京", "žofie 東京"},
		{Text, "a\x1b[2J\nb\xff\u009b", `a\x1b[2J\x0ab\xff\u009b`},
		{Text, "a\u202eb\u2066", `a\u202eb\u2066`},
		{Markdown, "a|b <i> *c* [d](e) `f`", "a\\|b \\<i\\> \\*c\\* \\[d\\](e) \\`f\\`"},
		{Markdown, "lag_ms _x_", `lag_ms \_x\_`},
		{Markdown, "@bob #12 http://a www.b", `@&#8203;bob \#&#8203;12 http\://a www\.b`},
		{Markdown, "- a", `\- a`},
		{Markdown, "12. a", `12\. a`},
		{Markdown, "12.5 m", "12.5 m"},
		{Cell, "=1+1", "'=1+1"},
		{Cell, " @SUM(A1)", "' @SUM(A1)"},
		{Cell, "-1+2", "'-1+2"},
		{Cell, "a;=1", "a;'=1"},
		{Cell, "\t=1", `\x09=1`},
		{Cell, "-1.5e-3", "-1.5e-3"},
		{Cell, "buffered:buffer=50ms", "buffered:buffer=50ms"},
	} {
		if got := c.escape(c.in); got != c.want {
			t.Errorf("%q became %q, want %q", c.in, got, c.want)
		}
	}
}

func TestNumbers(t *testing.T) {
	metres := DecimalsFor(new(0.25), new(0.5), nil, new(12.0))
	for i, c := range [][2]string{
		{Number(nil), "-"},
		{Number(new(math.NaN())), "-"},
		{Number(new(0.0)), "0"},
		{Number(new(0.00051234)), "0.000512"},
		{Number(new(0.9996)), "1.00"},
		{Number(new(-12345.6)), "-12346"},
		{Number(new(3e-9)), "3.00e-09"},
		{Quantity(new(1.5), "m"), "1.50 m"},
		{Quantity(nil, "m"), "-"},
		{metres.Format(new(12.0)), "12.000"},
		{metres.Format(new(0.0001)), "<0.001"},
		{metres.Format(nil), "-"},
		{metres.Round(new(-0.0001)), "0.000"},
		{metres.Interval(&[2]float64{-0.1, 0.2}), "-0.100 to 0.200"},
		{DecimalsFor(new(45.0)).Format(new(45.0)), "45.0"},
		{Percent(new(0.99999)), "99.9%"},
		{Percent(new(1.0)), "100%"},
		{Percent(new(0.00001)), "<0.1%"},
		{Count(-123456), "-123,456"},
		{Plural(1234567, "row"), "1,234,567 rows"},
		{Shorten("buffered:buffer=50ms", 11), "buffe…=50ms"},
	} {
		if c[0] != c[1] {
			t.Errorf("case %d: got %q, want %q", i, c[0], c[1])
		}
	}
}

func TestTable(t *testing.T) {
	table := Table{Columns: Columns(1, "method", "p99")}
	table.Add("a|b", "1.5")
	table.Add("newest", "10.25")
	want := "" +
		"method    p99\n" +
		"-------------\n" +
		"a|b       1.5\n" +
		"newest  10.25\n"
	if got := table.Text(); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
	want = "" +
		"| method |   p99 |\n" +
		"|:-------|------:|\n" +
		"| a\\|b   |   1.5 |\n" +
		"| newest | 10.25 |\n"
	if got := table.Markdown(); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestAnyTableFitsAndLosesNothing(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	letters := []rune("ab :東\x1b\n")
	for range 100 {
		var table Table
		var row []string
		for i := range 1 + random.IntN(20) {
			name := make([]rune, random.IntN(1+random.IntN(150)))
			for k := range name {
				name[k] = letters[random.IntN(len(letters))]
			}
			table.Columns = append(table.Columns, Column{Title: fmt.Sprint("c", i), Number: random.IntN(3) > 0})
			row = append(row, string(name))
		}
		table.Add(row...)
		text := table.Text()
		for line := range strings.SplitSeq(text, "\n") {
			if twwidth.Width(line) > Width || strings.ContainsFunc(line, Unsafe) {
				t.Fatalf("bad line %q", line)
			}
		}
		if got, want := strings.Count(text, "東"), strings.Count(strings.Join(row, ""), "東"); got < want {
			t.Fatalf("%d of %d letters are left in\n%s", got, want, text)
		}
	}
}

func TestParagraph(t *testing.T) {
	want := "- " + strings.TrimSpace(strings.Repeat("word ", 19)) + "\n  word end\n"
	if got := Paragraph("- ", strings.Repeat("word ", 20)+"end"); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestColumnsCloseUpBeforeANameIsCut(t *testing.T) {
	table := Table{Columns: Columns(1, strings.Fields("method a b c d e f g h i j")...)}
	table.Add(strings.Fields("buffered-extrapolate:cap=0" + strings.Repeat(" 123.456", 10))...)
	want := "buffered-extrapolate" + strings.Repeat(" 123.456", 10) + "\n:cap=0\n"
	if got := table.Text(); !strings.HasSuffix(got, strings.Repeat("-", Width)+"\n"+want) {
		t.Errorf("got\n%s", got)
	}
}
