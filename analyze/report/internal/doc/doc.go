// Package doc is a document that renders as terminal text, Markdown or one HTML
// file. Every string that it is given is raw text, and is escaped on the way out.
package doc

import (
	"html/template"
	"io"
	"strings"

	"github.com/disparity/disparity/analyze/internal/plain"
	"github.com/disparity/disparity/analyze/report/internal/chart"
)

// A Document is a title and blocks. Its fields are hidden because package page exports its type.
type Document struct {
	title, subtitle string
	blocks          []Block
	styles          chart.Styles
}

// New returns a document. Terminal text leaves out the title.
func New(title, subtitle string) *Document { return &Document{title: title, subtitle: subtitle} }

// Add appends blocks.
func (d *Document) Add(blocks ...Block) { d.blocks = append(d.blocks, blocks...) }

// Blocks returns what was added.
func (d *Document) Blocks() []Block { return d.blocks }

// Styles returns the colours and shapes of the document's series.
func (d *Document) Styles() *chart.Styles { return &d.styles }

// A Block is a part of a document. A format that cannot show it gives an empty string.
type Block interface {
	text() string
	markdown() string
	html(w *htmlWriter)
}

// The blocks.
type (
	// A Heading starts a section, which a page links to from its top.
	Heading string
	// A Subheading divides a section.
	Subheading string
	// A Paragraph is running text.
	Paragraph string
	// A Note is a paragraph that helps to read what is above it.
	Note string
	// Findings are the sentences that a reader should see first.
	Findings []string
	// Warnings say what may make the figures wrong.
	Warnings []string
	// A List is bullet points.
	List []string
	// Charts stand side by side as far as they fit. Only HTML shows them.
	Charts []chart.Figure

	// A Table has a caption above it.
	Table struct {
		Caption string
		plain.Table
		// RowData, if set, gives each row of a page a data-row attribute, for a script.
		RowData []string
	}
	// A Fold is closed until it is asked for. A terminal shows it open.
	Fold struct {
		Summary string
		Blocks  []Block
	}
	// A Widget is trusted markup with its style, script and data. Only HTML shows it.
	Widget struct {
		HTML        template.HTML
		CSS, Script string
		// Data is put in the page as JSON, in a script element with the id DataID.
		DataID string
		Data   any
	}
)

// Text writes the document for a terminal.
func (d *Document) Text(w io.Writer) error {
	_, err := io.WriteString(w, join(append([]Block{Paragraph(d.subtitle)}, d.blocks...), Block.text))
	return err
}

// Markdown writes the document as GitHub reads it.
func (d *Document) Markdown(w io.Writer) error {
	body := join(append([]Block{Paragraph(d.subtitle)}, d.blocks...), Block.markdown)
	_, err := io.WriteString(w, "## "+plain.Markdown(d.title)+"\n\n"+body)
	return err
}

// join puts a blank line between the blocks that have something to show.
func join(blocks []Block, render func(Block) string) string {
	var parts []string
	for _, block := range blocks {
		if part := render(block); strings.TrimSpace(part) != "" {
			parts = append(parts, part)
		}
	}
	return strings.Join(parts, "\n")
}

func each(items []string, render func(string) string) string {
	var b strings.Builder
	for _, item := range items {
		b.WriteString(render(item))
	}
	return b.String()
}

func (h Heading) text() string    { return plain.Paragraph("== ", string(h)) }
func (h Subheading) text() string { return plain.Paragraph("-- ", string(h)) }
func (p Paragraph) text() string  { return plain.Paragraph("", string(p)) }
func (n Note) text() string       { return Paragraph(n).text() }
func (f Findings) text() string   { return List(f).text() }
func (Charts) text() string       { return "" }
func (Widget) text() string       { return "" }
func (f Fold) text() string       { return join(f.Blocks, Block.text) }

func (l List) text() string {
	return each(l, func(item string) string { return plain.Paragraph("* ", item) })
}

func (l Warnings) text() string {
	return each(l, func(item string) string { return plain.Paragraph("warning: ", item) })
}

func (t Table) text() string {
	if t.Caption == "" {
		return t.Text()
	}
	return Paragraph(t.Caption).text() + t.Text()
}

func (h Heading) markdown() string    { return "### " + Paragraph(h).markdown() }
func (h Subheading) markdown() string { return "#### " + Paragraph(h).markdown() }
func (p Paragraph) markdown() string  { return plain.Markdown(string(p)) + "\n" }
func (n Note) markdown() string       { return Paragraph(n).markdown() }
func (f Findings) markdown() string   { return List(f).markdown() }
func (Charts) markdown() string       { return "" }
func (Widget) markdown() string       { return "" }

func (l List) markdown() string {
	return each(l, func(item string) string { return "- " + Paragraph(item).markdown() })
}

func (l Warnings) markdown() string {
	if len(l) == 0 {
		return ""
	}
	return "> [!WARNING]\n" + each(l, func(item string) string { return "> - " + Paragraph(item).markdown() })
}

func (t Table) markdown() string {
	if t.Caption == "" {
		return t.Markdown()
	}
	return "**" + plain.Markdown(t.Caption) + "**\n\n" + t.Markdown()
}

func (f Fold) markdown() string {
	if len(f.Blocks) == 0 {
		return ""
	}
	return "<details><summary>" + escape(f.Summary) + "</summary>\n\n" + join(f.Blocks, Block.markdown) + "\n</details>\n"
}
