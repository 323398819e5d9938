package main

import (
	"encoding/json"
	"math"
	"path/filepath"
	"strings"
	"testing"

	"github.com/disparity/disparity/analyze"
)

// runJSON runs a command that must end with the given status, and decodes what it prints.
func runJSON(t *testing.T, into any, wantStatus int, args ...string) {
	t.Helper()
	stdout, stderr, status := run(t, append(args, "--format", "json")...)
	if status != wantStatus {
		t.Fatalf("status %d, want %d: %s", status, wantStatus, stderr)
	}
	if err := json.Unmarshal([]byte(stdout), into); err != nil {
		t.Fatal(err)
	}
}

// wantRefusals checks that each command line gets one line with the given words, and status 2.
func wantRefusals(t *testing.T, cases map[string]string) {
	t.Helper()
	for line, want := range cases {
		stdout, stderr, status := run(t, strings.Fields(line)...)
		if status != 2 || stdout != "" || strings.Count(stderr, "\n") != 1 || !strings.Contains(stderr, want) {
			t.Errorf("%s: status %d and %q, want %q", line, status, stdout+stderr, want)
		}
	}
}

func TestDemoShowsTheDelayAndKeepsEarlierLogs(t *testing.T) {
	dir := t.TempDir()
	lagAt := func(delay string) float64 {
		var result analyze.Result
		runJSON(t, &result, 0, "demo", "--out", dir, "--duration", "2500ms", "--methods", "newest", "--movement", "car", "--delay", delay)
		if len(result.Groups) != 3 || result.Methods[0].LagMillis == nil || result.Methods[0].Join != analyze.JoinTime {
			t.Fatalf("%+v", result)
		}
		return *result.Methods[0].LagMillis
	}
	if extra := lagAt("100ms") - lagAt("0"); math.Abs(extra-100) > 30 {
		t.Errorf("100 ms of delay put newest %.0f ms further behind", extra)
	}

	var both analyze.Result
	runJSON(t, &both, 0, "analyze", filepath.Join(dir, "*"))
	reports, _ := filepath.Glob(filepath.Join(dir, "*.html"))
	if len(both.Sessions) != 2 || len(both.Methods) != 2 || len(reports) != 2 {
		t.Errorf("%d sessions, %d pooled rows and %d reports, want 2 of each", len(both.Sessions), len(both.Methods), len(reports))
	}
}

func TestDemoRefusesBadFlags(t *testing.T) {
	wantRefusals(t, map[string]string{
		"demo --delay 200":     "200ms",
		"demo --loss 150%":     "100%",
		"demo --duration 10":   "needs a unit",
		"demo --duration 10ms": "too short",
		"demo --methods lurp":  `unknown method "lurp"`,
		"demo --movement fly":  "not one of strafe",
	})
}
