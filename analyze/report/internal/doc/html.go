package doc

import (
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"html"
	"io"
	"strings"

	"github.com/disparity/disparity/analyze/internal/plain"
	"github.com/disparity/disparity/analyze/report/internal/chart"
)

//go:embed page.css
var pageCSS string

// Charts are drawn twice, so that their text keeps its size on a phone.
const wideChart, narrowChart = 520, 330

type htmlWriter struct {
	body, nav   strings.Builder
	css, script string
	sections    int
	styles      *chart.Styles
	err         error
}

func escape(s string) string { return html.EscapeString(plain.Text(s)) }

// element writes text inside the tag, which may carry attributes.
func (w *htmlWriter) element(tag, text string) {
	name, _, _ := strings.Cut(tag, " ")
	fmt.Fprintf(&w.body, "<%s>%s</%s>", tag, escape(text), name)
}

func (w *htmlWriter) list(class string, items []string) {
	if len(items) == 0 {
		return
	}
	fmt.Fprintf(&w.body, "<ul class=%q>", class)
	for _, item := range items {
		w.element("li", item)
	}
	w.body.WriteString("</ul>")
}

func (w *htmlWriter) blocks(blocks []Block) {
	for _, block := range blocks {
		block.html(w)
		w.body.WriteString("\n")
	}
}

// HTML writes the document as one file that needs no other. Its content
// security policy forbids every request, and every script but its own.
func (d *Document) HTML(out io.Writer) error {
	w := htmlWriter{styles: &d.styles}
	w.blocks(d.blocks)
	if w.err != nil {
		return w.err
	}
	policy, script := "default-src 'none'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'none'", ""
	if w.script != "" {
		// A checkout on Windows may have CRLF, which a browser hashes as LF.
		source := strings.ReplaceAll(w.script, "\r\n", "\n")
		sum := sha256.Sum256([]byte(source))
		policy += "; script-src 'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
		script = "<script>" + source + "</script>\n"
	}
	nav := ""
	if w.sections > 2 {
		nav = `<nav aria-label="Sections">` + w.nav.String() + "</nav>\n"
	}
	_, err := fmt.Fprintf(out, `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="%s">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>%s</title>
<style>
%s</style>
</head>
<body>
<header><h1>%[2]s</h1><p>%[4]s</p></header>
%s<main>
%s</main>
%s</body>
</html>
`, policy, escape(d.title), chart.ThemeCSS()+pageCSS+w.css, escape(d.subtitle), nav, w.body.String(), script)
	return err
}

func (h Heading) html(w *htmlWriter) {
	w.sections++
	fmt.Fprintf(&w.nav, `<a href="#section-%d">%s</a>`, w.sections, escape(string(h)))
	w.element(fmt.Sprintf(`h2 id="section-%d"`, w.sections), string(h))
}

func (h Subheading) html(w *htmlWriter) { w.element("h3", string(h)) }
func (p Paragraph) html(w *htmlWriter)  { w.element("p", string(p)) }
func (n Note) html(w *htmlWriter)       { w.element(`p class="note"`, string(n)) }
func (l Warnings) html(w *htmlWriter)   { w.list("warnings", l) }
func (l List) html(w *htmlWriter)       { w.list("list", l) }

// html stresses a finding's subject, if it starts with one and a colon.
func (f Findings) html(w *htmlWriter) {
	if len(f) == 0 {
		return
	}
	w.body.WriteString(`<ul class="findings">`)
	for _, finding := range f {
		w.body.WriteString("<li>")
		if subject, rest, found := strings.Cut(finding, ": "); found && !strings.ContainsAny(subject, ",;") && len(subject) < 80 {
			w.element("b", subject+":")
			finding = " " + rest
		}
		w.body.WriteString(escape(finding) + "</li>")
	}
	w.body.WriteString("</ul>")
}

func (c Charts) html(w *htmlWriter) {
	if len(c) == 0 {
		return
	}
	w.body.WriteString(`<div class="charts">`)
	for _, figure := range c {
		title, caption := figure.Words()
		w.body.WriteString("<figure><figcaption>")
		w.element("b", title)
		w.element("span", caption)
		w.body.WriteString("</figcaption>\n")
		w.body.WriteString(chart.Inline(figure, w.styles, wideChart, "wide"))
		w.body.WriteString(chart.Inline(figure, w.styles, narrowChart, "narrow"))
		w.body.WriteString("</figure>\n")
	}
	w.body.WriteString("</div>")
}

func (t Table) html(w *htmlWriter) {
	w.body.WriteString(`<figure class="table">`)
	if t.Caption != "" {
		w.body.WriteString("<figcaption><b>" + escape(t.Caption) + "</b></figcaption>")
	}
	w.body.WriteString(`<div tabindex="0"><table><thead><tr>`)
	class := func(column plain.Column) string {
		if column.Number {
			return ` class="n"`
		}
		return ""
	}
	for _, column := range t.Columns {
		w.element("th"+class(column), column.Title)
	}
	w.body.WriteString("</tr></thead><tbody>\n")
	for r, row := range t.Rows {
		if r < len(t.RowData) {
			w.body.WriteString(`<tr data-row="` + escape(t.RowData[r]) + `">`)
		} else {
			w.body.WriteString("<tr>")
		}
		for i, column := range t.Columns {
			cell := ""
			if i < len(row) {
				cell = row[i]
			}
			w.element("td"+class(column), cell)
		}
		w.body.WriteString("</tr>\n")
	}
	w.body.WriteString("</tbody></table></div></figure>")
}

func (f Fold) html(w *htmlWriter) {
	if len(f.Blocks) == 0 {
		return
	}
	w.body.WriteString("<details>")
	w.element("summary", f.Summary)
	w.blocks(f.Blocks)
	w.body.WriteString("</details>")
}

func (x Widget) html(w *htmlWriter) {
	w.body.WriteString(string(x.HTML))
	w.css += x.CSS
	w.script += x.Script
	if x.Data != nil {
		data, err := json.Marshal(x.Data) // it escapes <, so no name can end the element
		if err != nil {
			w.err = fmt.Errorf("encode the page's data: %w", err)
		}
		fmt.Fprintf(&w.body, `<script type="application/json" id=%q>%s</script>`, x.DataID, data)
	}
}
