package main

import (
	"fmt"
	"net/url"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/disparity/disparity/cmd/internal/browsertest"
)

func TestHTMLReportInABrowser(t *testing.T) {
	html := filepath.Join(t.TempDir(), "report.html")
	if _, stderr, status := run(t, "analyze", reportLogs(t), "--html", html); status != 0 {
		t.Fatal(stderr)
	}
	address := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(html), "/")}
	p := browsertest.Open(t, address.String())
	p.WaitFor(`document.getElementById('explorer-status').hidden`)

	value := func(expression string) string { return browsertest.Eval[string](p, "String("+expression+")") }
	text := func(selector string) string {
		return value(fmt.Sprintf("document.querySelector(%q).textContent", selector))
	}
	expect := func(what, got, want string) {
		t.Helper()
		if got != want {
			t.Errorf("%s: got %q, want %q", what, got, want)
		}
	}
	set := func(id, to, event string) {
		value(fmt.Sprintf("Object.assign(document.getElementById(%q), {value: %q}).dispatchEvent(new Event(%q))", id, to, event))
	}
	click := func(selector string) { p.Do(chromedp.Click(chromedp.CSS(selector))) }
	// pixels counts the pixels of a canvas that have the colour of the method near.
	pixels := func(id string) int {
		return browsertest.Eval[int](p, `{
			const read = c => new Uint32Array(c.getContext('2d').getImageData(0, 0, c.width, c.height).data.buffer);
			const chip = document.querySelector('.chip:has([value=near]) canvas'), colour = read(chip)[7*chip.width + 7];
			read(document.getElementById('`+id+`')).filter(rgba => rgba === colour).length
		}`)
	}
	const near = `.chip:has([value=near]) output`

	expect("pictures made of names", value("document.images.length"), "0")
	expect("requests", value("performance.getEntriesByType('resource').length"), "0")
	expect("a method's name", value("document.querySelectorAll('.chip')[1].childNodes[2].data"), markupMethod)

	set("scrub", "3", "input")
	expect("alice at 3 s", text(near), "0.500")
	set("client", "bob", "change")
	expect("bob at 3 s", text(near), "0.250")

	if pixels("timeline") == 0 || pixels("replay") == 0 {
		t.Error("the chosen method is not drawn")
	}
	click(`.chip [value=near]`)
	if pixels("timeline")+pixels("replay") != 0 {
		t.Error("a method that is switched off is still drawn")
	}

	click("#zoom-in")
	expect("zoomed in about 3 s", text("#range"), "1.50 to 6.50 s")
	value(`document.getElementById('timeline').dispatchEvent(new WheelEvent('wheel', {deltaX: 1e6}))`)
	expect("panned to the end", text("#range"), "5.00 to 10.00 s")
	click("#zoom-all")
	expect("zoomed out", text("#range"), "0.00 to 10.00 s")

	click(`[data-row="episode 0"] button`)
	expect("the episode's viewer", value("document.getElementById('client').value"), "alice")
	expect("the episode's peak", text("#now")+" "+text(near), "6.80 s 4.500")
	p.Screenshot("report-episode")

	click("#play")
	p.WaitFor(`document.getElementById('now').textContent !== '6.80 s'`)
	click("#play")
	paused := text("#now")
	value("requestAnimationFrame(() => requestAnimationFrame(() => window.framesPassed = true))")
	p.WaitFor("window.framesPassed")
	expect("paused", text("#play")+" "+text("#now"), "Play "+paused)

	click(`[data-row="marker 0"] button`)
	expect("the marker", value("document.getElementById('client').value")+" "+text("#now"), "bob 8.00 s")

	p.Do(chromedp.EmulateViewport(360, 740))
	expect("overflow on a phone", value("document.documentElement.scrollWidth - document.documentElement.clientWidth"), "0")
	p.Screenshot("report-phone")
}
