package gate_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/disparity/disparity/analyze"
	"github.com/disparity/disparity/analyze/gate"
)

// measuresAt returns the figures of a method that trails by lag seconds at 5 m/s.
func measuresAt(lag float64) analyze.Measures {
	return analyze.Measures{
		Mean: new(4 * lag), P50: new(4 * lag), P95: new(5 * lag), P99: new(5 * lag), Max: new(6 * lag),
		LagMillis: new(1000 * lag), Residual: new(0.01), SnapsPerMin: new(0.0), FreezeShare: new(0.0), ReversalsPerMin: new(0.0),
	}
}

// partsAround returns ten parts whose jackknife gives lag a standard error of se.
func partsAround(lag, se float64) []analyze.Part {
	parts := make([]analyze.Part, 10)
	for i := range parts {
		parts[i].Without = measuresAt(lag + float64(1-2*(i%2))*se/3)
	}
	return parts
}

// soundResult is half a minute on wifi, in which alice and bob run each method at a lag of 200 ms.
func soundResult(methods ...string) *analyze.Result {
	r := &analyze.Result{Unit: "m", Sessions: []analyze.Session{{Name: "run", MeasuredS: 30, Nodes: []analyze.Node{
		{Name: "server", Role: "server", Logged: 4000, Ended: true},
		{Name: "alice", Role: "client", Logged: 2000, Ended: true},
		{Name: "bob", Role: "client", Logged: 2000, Ended: true},
	}}}}
	for _, method := range methods {
		row := analyze.Row{
			View: analyze.Remote, Method: method, Join: analyze.JoinTime, Pool: "network=wifi", Labels: map[string]string{"network": "wifi"},
			Samples: 1000, Coverage: 1, Seconds: 30, MeanSpeed: new(4.0), MovingShare: new(0.8),
			ClockBoundMicros: new(100.0), ClockBound: new(0.0004), Measures: measuresAt(0.2), Blocks: partsAround(0.2, 0.001),
		}
		if method == "reconcile" {
			row.View = analyze.Own
		}
		r.Methods = append(r.Methods, row)
		for _, client := range []string{"alice", "bob"} {
			row.Session, row.Client = "run", client
			r.Groups = append(r.Groups, row)
		}
	}
	return r
}

func eachRow(r *analyze.Result, edit func(*analyze.Row)) {
	for _, rows := range [][]analyze.Row{r.Groups, r.Methods} {
		for i := range rows {
			edit(&rows[i])
		}
	}
}

func dropClient(r *analyze.Result, name string) {
	r.Groups = slices.DeleteFunc(r.Groups, func(row analyze.Row) bool { return row.Client == name })
	r.Sessions[0].Nodes = slices.DeleteFunc(r.Sessions[0].Nodes, func(n analyze.Node) bool { return n.Name == name })
}

func limits(t *testing.T, texts ...string) []gate.Limit {
	t.Helper()
	var list []gate.Limit
	for _, text := range texts {
		limit, err := gate.ParseLimit(text)
		if err != nil {
			t.Fatal(err)
		}
		list = append(list, limit)
	}
	return list
}

// expect checks the outcome, and that the whole text says want, however it is wrapped.
func expect(t *testing.T, report *gate.Report, outcome gate.Outcome, want string) {
	t.Helper()
	var text strings.Builder
	if err := report.WriteText(&text, true); err != nil {
		t.Fatal(err)
	}
	said := strings.Join(slices.Concat(strings.Fields(text.String()), report.Warnings, report.Notes), " ")
	if report.Outcome != outcome || !strings.Contains(said, want) {
		t.Errorf("want %s and %q, got\n%s%q%q", outcome, want, text.String(), report.Warnings, report.Notes)
	}
}
