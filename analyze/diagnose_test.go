package analyze_test

import (
	"testing"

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
