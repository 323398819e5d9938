package page_test

import (
	"math"
	"math/rand/v2"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/disparity/disparity/analyze/report/page"
)

func Example() {
	p := page.New("Latency", "Two methods, five runs each.")
	p.Findings("reckon wins from 50 ms on.")
	means := page.Numbers(new(0.25), nil)
	p.Table(page.Table{Caption: "Mean disparity", Titles: []string{"method", "m"}, TextColumns: 1, Rows: [][]string{{"reckon", means[0]}, {"lerp", means[1]}}})
	_ = p.Text(os.Stdout)
	// Output:
	// Two methods, five runs each.
	//
	// * reckon wins from 50 ms on.
	//
	// Mean disparity
	// method      m
	// -------------
	// reckon  0.250
	// lerp        -
}

func ExampleCSV() {
	_ = page.CSV(os.Stdout, [][]string{{"name", "lag", "mean"}, {"=A1,b", page.Field(new(-1.5)), page.Field(nil)}})
	// Output:
	// name,lag,mean
	// "'=A1,b",-1.5,
}

func svg(t *testing.T, c page.Chart) string {
	t.Helper()
	var b strings.Builder
	if err := page.New("", "").SVG(&b, c); err != nil {
		t.Fatal(err)
	}
	return b.String()
}

func TestAChartNamesItsPartsAndBreaksAtMissingPoints(t *testing.T) {
	c := page.Chart{
		Title: "Error", Caption: "By network", X: page.Axis{Categories: []string{"lan", "dsl", "3g", "sat"}}, Y: page.Axis{Label: "mean (m)"},
		Series: []page.Series{{Name: "a<b", Points: []page.Point{{X: 0, Y: 1}, {X: 1, Y: 2}, {X: 2, Y: math.NaN()}, {X: 3, Y: 4, Label: "far"}}}},
	}
	got := svg(t, c)
	for _, want := range []string{"Error", "By network", "lan", "sat", "mean (m)", "a&lt;b", "far", "0", "4"} {
		if !strings.Contains(got, ">"+want+"</text>") {
			t.Errorf("no %q in\n%s", want, got)
		}
	}
	if regexp.MustCompile(`d="M[^L"]*L[^L"]*L[^"]*" style="fill:none;stroke:#0072B2`).MatchString(got) {
		t.Error("the line runs through the missing point")
	}
	if strings.Contains(got, "var(") {
		t.Error("a file of its own depends on the page's theme")
	}
}

func TestInlineChartsFollowTheTheme(t *testing.T) {
	p := page.New("t", "")
	p.Charts(page.Chart{Series: []page.Series{{Name: "#0072B2", Points: []page.Point{{X: 1, Y: 1, Interval: &[2]float64{0, 2}}}}}})
	var b strings.Builder
	if err := p.HTML(&b); err != nil {
		t.Fatal(err)
	}
	_, body, _ := strings.Cut(b.String(), "<body>")
	if strings.Contains(body, ":#") || !strings.Contains(body, "var(--s0)") || !strings.Contains(body, ">#0072B2<") {
		t.Errorf("got\n%s", body)
	}
}

func TestAnyValuesCanBeDrawn(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	awkward := []float64{0, 0, 1, 1, 1 + 1e-12, -3, 1e-200, 1e-7, 1e15, 1e300, math.Inf(1), math.NaN()}
	value := func() float64 { return awkward[random.IntN(len(awkward))] }
	for range 120 {
		c := page.Chart{X: page.Axis{Log: random.IntN(2) == 0}, Y: page.Axis{Log: random.IntN(2) == 0}}
		for range random.IntN(3) {
			s := page.Series{Name: "s", Scatter: random.IntN(2) == 0, Trend: &[2]float64{value(), value()}}
			for range random.IntN(3) {
				s.Points = append(s.Points, page.Point{X: value(), Y: value(), Interval: &[2]float64{value(), value()}, Label: "p"})
			}
			c.Series = append(c.Series, s)
		}
		if got := svg(t, c); strings.Contains(got, "NaN") || strings.Contains(got, "Inf") {
			t.Fatalf("%+v gave\n%s", c, got)
		}
	}
}
