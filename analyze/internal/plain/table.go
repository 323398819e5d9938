package plain

import (
	"slices"
	"strings"

	"github.com/olekukonko/tablewriter"
	"github.com/olekukonko/tablewriter/pkg/twwidth"
	"github.com/olekukonko/tablewriter/renderer"
	"github.com/olekukonko/tablewriter/tw"
)

// A Table is rows of raw text, which it escapes as it renders them.
type Table struct {
	Columns []Column
	Rows    [][]string // a short row ends in empty cells
}

// A Column holds text, which aligns left and may wrap, or numbers, which align right.
type Column struct {
	Title  string
	Number bool
}

// Columns returns columns with the titles, of which the first few hold text and the rest numbers.
func Columns(text int, titles ...string) []Column {
	columns := make([]Column, len(titles))
	for i, title := range titles {
		columns[i] = Column{Title: title, Number: i >= text}
	}
	return columns
}

// Add appends a row.
func (t *Table) Add(cells ...string) { t.Rows = append(t.Rows, cells) }

const (
	gap = "  "
	// Text columns wrap down to this width before the table is split.
	narrowestText = 16
)

// Text returns the table in at most Width columns. If it is wider, text wraps;
// if that is not enough, it goes on below, repeating its leading text columns.
func (t Table) Text() string {
	grid := t.grid(Text)
	widths, least := make([]int, len(t.Columns)), make([]int, len(t.Columns))
	for i, column := range t.Columns {
		widths[i] = widest(grid, i)
		least[i] = min(widths[i], narrowestText)
		if column.Number {
			least[i] = min(max(least[i], widest(grid[1:], i)), Width/3)
		}
	}
	var parts []string
	for _, part := range t.split(least) {
		parts = append(parts, t.textPart(grid, part, squeeze(part, widths, least)))
	}
	return strings.Join(parts, "\n")
}

// grid returns the titles and then the rows, escaped and of equal length.
func (t Table) grid(escape func(string) string) [][]string {
	grid := make([][]string, len(t.Rows)+1)
	for r := range grid {
		grid[r] = make([]string, len(t.Columns))
		for i, column := range t.Columns {
			if r == 0 {
				grid[r][i] = escape(column.Title)
			} else if i < len(t.Rows[r-1]) {
				grid[r][i] = escape(t.Rows[r-1][i])
			}
		}
	}
	return grid
}

func widest(rows [][]string, column int) int {
	width := 1
	for _, row := range rows {
		width = max(width, twwidth.Width(row[column]))
	}
	return width
}

func span(columns, widths []int) int {
	total := -len(gap)
	for _, i := range columns {
		total += widths[i] + len(gap)
	}
	return total
}

// split returns the columns of each part of the table.
func (t Table) split(least []int) [][]int {
	var keys []int
	for i := 0; i < len(t.Columns) && !t.Columns[i].Number && span(keys, least) < Width/2-narrowestText; i++ {
		keys = append(keys, i)
	}
	parts := [][]int{slices.Clone(keys)}
	for i := len(keys); i < len(t.Columns); i++ {
		last := &parts[len(parts)-1]
		if span(*last, least)+len(gap)+least[i] > Width {
			parts = append(parts, append(slices.Clone(keys), i))
		} else {
			*last = append(*last, i)
		}
	}
	return parts
}

// squeeze narrows the widest of the columns until they fit.
func squeeze(columns, natural, least []int) []int {
	widths := slices.Clone(natural)
	for _, i := range columns {
		widths[i] = min(widths[i], Width)
	}
	for span(columns, widths) > Width {
		pick := -1
		for _, i := range columns {
			if widths[i] > least[i] && (pick < 0 || widths[i] > widths[pick]) {
				pick = i
			}
		}
		widths[pick]-- // split made sure that the least widths fit
	}
	return widths
}

func (t Table) textPart(grid [][]string, columns, widths []int) string {
	cells := make([][]string, len(grid))
	for r, row := range grid {
		for _, i := range columns {
			cells[r] = append(cells[r], strings.Join(wrap(row[i], widths[i]), "\n"))
		}
	}
	style := renderer.NewBlueprint(tw.Rendition{
		Borders: tw.BorderNone,
		Symbols: tw.NewSymbols(tw.StyleASCII),
		Settings: tw.Settings{
			Separators: tw.Separators{BetweenColumns: tw.Off, BetweenRows: tw.Off},
			Lines:      tw.Lines{ShowHeaderLine: tw.On, ShowTop: tw.Off, ShowBottom: tw.Off},
		},
	})
	text := t.render(cells, columns, tablewriter.WithRenderer(style), tablewriter.WithPadding(tw.Padding{Right: gap, Overwrite: true}))

	var b strings.Builder
	ruled := false
	for line := range strings.Lines(text) {
		if !ruled && b.Len() > 0 && strings.Trim(line, "-\n") == "" {
			line, ruled = strings.TrimSuffix(line, "--\n"), true // the rule spans the last gap too
		}
		b.WriteString(strings.TrimRight(line, " \n") + "\n")
	}
	return b.String()
}

// Markdown returns the table as GitHub reads it.
func (t Table) Markdown() string {
	columns := make([]int, len(t.Columns))
	for i := range columns {
		columns[i] = i
	}
	return t.render(t.grid(markdownCell), columns, tablewriter.WithRenderer(renderer.NewMarkdown()))
}

func (t Table) render(cells [][]string, columns []int, style ...tablewriter.Option) string {
	align := make(tw.Alignment, len(columns))
	for n, i := range columns {
		align[n] = tw.AlignLeft
		if t.Columns[i].Number {
			align[n] = tw.AlignRight
		}
	}
	var b strings.Builder
	table := tablewriter.NewTable(&b, append(style,
		tablewriter.WithHeaderAutoFormat(tw.Off), // or p99 becomes P 99
		tablewriter.WithHeaderAutoWrap(tw.WrapNone),
		tablewriter.WithRowAutoWrap(tw.WrapNone),
		tablewriter.WithAlignment(align))...)
	table.Header(cells[0])
	// Rows of strings, written to memory, cannot fail.
	_ = table.Bulk(cells[1:])
	_ = table.Render()
	return b.String()
}
