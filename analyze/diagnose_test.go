package analyze_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/disparity/disparity/analyze"
	"github.com/disparity/disparity/logformat"
)

func TestFiguresThatMeanLittleAreListed(t *testing.T) {
	s := server(20, wander).track("f", "", 0, 20, tickRate, circle(9, 4))
	late := func() *node { return viewer("a", 20, path(wander).late(0.1)) }
	for want, c := range map[string]*node{
		"axes look swapped": late().edit(func(r *logformat.Record) { r.X, r.Z = r.Z, r.X }),
		"look scaled":       late().edit(func(r *logformat.Record) { r.X, r.Y, r.Z = 100*r.X, 100*r.Y, 100*r.Z }),
		"f=e":               late().edit(rename("f")),
	} {
		r := run(t, s, c)
		says(t, r.Warnings, "a: ", want)
		says(t, r.Unsound, "a: ", want)
	}
	if r := run(t, s, late().unsynced(3)); len(r.Warnings) == 0 || len(r.Unsound) > 0 {
		t.Errorf("a fair join by tick gives the warnings %q, of which %q are unsound", r.Warnings, r.Unsound)
	}
}

func TestInstantsThatManySamplesShare(t *testing.T) {
	coarse := client("a").track("e", "m", 1, 9, 200, line(5).late(0.2)).edit(func(r *logformat.Record) {
		r.TimeMicros, r.HasTick = r.TimeMicros/50_000*50_000, false
	})
	r := run(t, server(9, line(5)), coarse)
	near(t, "mean", r.Groups[0].Mean, 1, 1e-6)
	near(t, "lag", r.Groups[0].LagMillis, 200, 0.01)
	says(t, r.Warnings, "coarser than its frames, so only the first")

	for _, first := range []float64{0.5, 0.2 + 1.0/tickRate} { // another method; the frame before its update
		r = run(t, server(9, line(5)), viewer("a", 9, line(5).late(first)).track("e", "m", 1, 9, tickRate, line(5).late(0.2)))
		near(t, "mean", r.Groups[0].Mean, 1, 1e-6)
		says(t, r.Warnings, "50% of its samples share their instant")
	}

	twoMethods := behind(9).track("e", "m", 1, 9, tickRate, line(5)).edit(noTime)
	says(t, run(t, server(9, line(5)), twoMethods).Notes, "share a tick", "method")
}

func TestRefusalsNameWhatCouldNotBeRead(t *testing.T) {
	const sample = `{"t_us":1,"entity":"e","x":1,"y":2}` + "\n"
	for want, files := range map[string]map[string]string{
		"server.csv: not a log: it is empty": {"server.csv": "", "a.jsonl": sample},
		"the sync has no rtt_us": {
			"server.jsonl": `{"t_us":9000000000,"entity":"e","x":1,"y":2}`,
			"a.jsonl":      sample + `{"type":"sync","t_us":1,"offset_us":8999999999}`,
		},
	} {
		dir := t.TempDir()
		for name, text := range files {
			if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666); err != nil {
				t.Fatal(err)
			}
		}
		_, err := analyze.Files(t.Context(), []string{dir}, analyze.Options{})
		refuses(t, err, want)
	}
}
