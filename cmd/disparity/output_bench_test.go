package main

import (
	"bytes"
	"testing"
	"time"

	"github.com/disparity/disparity/analyze"
	"github.com/disparity/disparity/analyze/report"
	"github.com/disparity/disparity/cmd/internal/game"
	"github.com/disparity/disparity/cmd/internal/lab"
	"github.com/disparity/disparity/cmd/internal/netcode"
	"github.com/disparity/disparity/proxy/scenario"
)

// BenchmarkHTMLOfAnHour reports the size of the page for three players with eight methods on bad Wi-Fi.
func BenchmarkHTMLOfAnHour(b *testing.B) {
	methods, err := netcode.ParseList("newest,lerp,buffered,reckon,kalman-scalar,kalman,wait,reconcile")
	if err != nil {
		b.Fatal(err)
	}
	link, err := scenario.ParseLink(map[string]string{"preset": "wifi-bad"})
	if err != nil {
		b.Fatal(err)
	}
	record, err := lab.Simulate(b.Context(), lab.Match{
		Session: "hour", Seed: 1, Duration: time.Hour, Settings: game.Defaults(), Players: lab.Bots(3, link, methods), PacketLog: true,
	})
	if err != nil {
		b.Fatal(err)
	}
	result, err := record.Analyze(b.Context(), analyze.Options{Timelines: true})
	if err != nil {
		b.Fatal(err)
	}
	var html bytes.Buffer
	for b.Loop() {
		html.Reset()
		if err := report.HTML(&html, result, report.Options{}); err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(float64(html.Len())/1e6, "MB")
	if html.Len() >= 10e6 {
		b.Errorf("the page takes %d bytes, and must stay under 10 MB", html.Len())
	}
}
