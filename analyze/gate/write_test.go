package gate_test

import (
	"encoding/xml"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/disparity/disparity/analyze/gate"
)

const awkwardName = "a|b <img src=x>\x1b[2J\x00]]>\n[link](x)"

// awkwardReports fail, pass and lack evidence at once, on a method with every kind of markup in its name.
func awkwardReports(t *testing.T) []*gate.Report {
	t.Helper()
	before, after := soundResult(awkwardName, "lerp"), soundResult(awkwardName, "lerp")
	setLag(after, awkwardName, 0.3, 0.001)
	after.Warnings = []string{awkwardName}
	evidence := gate.Evidence{Clients: []string{awkwardName}}
	check, err := gate.Check(after, gate.Budget{Evidence: evidence, Rules: []gate.Rule{{Max: limits(t, "p95=1")}}})
	if err != nil {
		t.Fatal(err)
	}
	compare, err := gate.Compare(before, after, gate.CompareOptions{Evidence: evidence})
	if err != nil {
		t.Fatal(err)
	}
	return []*gate.Report{check, compare}
}

func TestNamesStayText(t *testing.T) {
	for _, report := range awkwardReports(t) {
		var text, markdown strings.Builder
		if report.WriteText(&text, true) != nil || report.WriteMarkdown(&markdown, true) != nil {
			t.Fatal("writing failed")
		}
		for line := range strings.Lines(text.String()) {
			if utf8.RuneCountInString(line) > 101 || strings.ContainsAny(line, "\x1b\x00") {
				t.Errorf("line %q", line)
			}
		}
		for _, markup := range []string{"a|b", " <img", "[link](", "\x1b"} {
			if got := markdown.String(); strings.Contains(got, markup) || !strings.Contains(got, `a\|b`) {
				t.Errorf("%q in\n%s", markup, got)
			}
		}
	}
}

func TestJUnitCountsWhatItLists(t *testing.T) {
	for i, report := range awkwardReports(t) {
		var text strings.Builder
		var parsed struct {
			Suite struct {
				Tests    int      `xml:"tests,attr"`
				Failures int      `xml:"failures,attr"`
				Errors   int      `xml:"errors,attr"`
				Failed   []string `xml:"testcase>failure"`
				Erred    []string `xml:"testcase>error"`
			} `xml:"testsuite"`
		}
		if err := report.WriteJUnit(&text); err != nil {
			t.Fatal(err)
		}
		if err := xml.Unmarshal([]byte(text.String()), &parsed); err != nil {
			t.Fatal(err)
		}
		s, want := parsed.Suite, [][3]int{{5, 2, 1}, {18, 4, 2}}[i]
		if [3]int{s.Tests, s.Failures, s.Errors} != want || [3]int{strings.Count(text.String(), "<testcase "), len(s.Failed), len(s.Erred)} != want {
			t.Errorf("want %v tests, failures and errors in\n%s", want, text.String())
		}
		if !strings.Contains(s.Erred[0], "<img src=x>") {
			t.Errorf("the name came back as %q", s.Erred[0])
		}
	}
}
