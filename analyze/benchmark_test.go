package analyze_test

import (
	"fmt"
	"os"
	"testing"

	"github.com/disparity/disparity/analyze"
	"github.com/disparity/disparity/logformat"
)

// BenchmarkLogs analyses a short match of three players and six methods on one core, as an experiment does.
func BenchmarkLogs(b *testing.B) {
	const seconds = 30
	nodes := []*node{newNode("server", logformat.RoleServer), client("a"), client("b"), client("c")}
	for e := range 3 {
		p := strafe(uint64(e))
		nodes[0].track(fmt.Sprint(e), "", 0, seconds, tickRate, p)
		for _, c := range nodes[1:] {
			for m := range 6 {
				c.track(fmt.Sprint(e), fmt.Sprint(m), 0, seconds, 60, p.held(float64(m+1)/64).late(0.1))
			}
		}
	}
	var lines [][]logformat.Record
	samples := 0
	for _, n := range nodes {
		lines, samples = append(lines, n.lines()), samples+len(n.records)
	}
	for name, options := range map[string]analyze.Options{
		"whole": {Workers: 1},
		"lean":  {Workers: 1, SkipModels: true, SkipEpisodes: true, SkipBreakdowns: true},
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				var logs []*analyze.Log
				for i, n := range nodes {
					logs = append(logs, logOf(b, n.header, lines[i]))
				}
				if _, err := analyze.Logs(b.Context(), logs, options); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*samples), "ns/sample")
		})
	}
}

// BenchmarkFiles analyses the folder that DISPARITY_LOGS names, for profiling.
func BenchmarkFiles(b *testing.B) {
	dir := os.Getenv("DISPARITY_LOGS")
	if dir == "" {
		b.Skip("DISPARITY_LOGS names no folder of logs")
	}
	for b.Loop() {
		if _, err := analyze.Files(b.Context(), []string{dir}, analyze.Options{}); err != nil {
			b.Fatal(err)
		}
	}
}
