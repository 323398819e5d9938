package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// markupMethod would put a picture in the page if names were not kept as text.
const markupMethod = `</script><img src=x>`

// reportLogs writes ten seconds of an entity that runs at 5 m/s. alice shows it
// 100 ms late by the method near, except that from 6 s to 6.8 s her packets are
// dropped and it stands still; and 200 ms late by markupMethod. bob is 50 ms late.
func reportLogs(t *testing.T) string {
	t.Helper()
	logs := map[string]*strings.Builder{}
	write := func(node, role, format string, args ...any) {
		if logs[node] == nil {
			logs[node] = new(strings.Builder)
			fmt.Fprintf(logs[node], `{"format":"disparity","version":1,"session":"s","node":%q,"role":%q,"unit":"m","clock":"reference"}`+"\n", node, role)
		}
		fmt.Fprintf(logs[node], format+"\n", args...)
	}
	const sample = `{"t_us":%d000,"entity":"p1","x":%g,"y":0,"z":1,"method":%q}`
	for ms := 1000; ms <= 11000; ms += 20 {
		seen, drop := ms, ""
		if ms > 7000 && ms <= 7800 {
			seen, drop = 7000, `,"drop":"outage"`
		}
		write("server", "server", `{"t_us":%d000,"entity":"p1","x":%g,"y":0,"z":1}`, ms, float64(ms)/200)
		write("alice", "client", sample, ms, float64(seen-100)/200, "near")
		write("alice", "client", sample, ms, float64(ms-200)/200, markupMethod)
		write("bob", "client", sample, ms, float64(ms-50)/200, "near")
		write("proxy", "proxy", `{"type":"packet","t_us":%d000,"client":"alice","dir":"down","bytes":60,"delay_us":40000%s}`, ms, drop)
		if ms == 9000 {
			write("bob", "client", `{"type":"marker","t_us":9000000,"text":%q}`, markupMethod)
			write("alice", "client", `{"type":"correction","t_us":9000000,"entity":"p1","method":"near","distance":0.3}`)
		}
	}
	folder := t.TempDir()
	for node, log := range logs {
		if err := os.WriteFile(filepath.Join(folder, node+".jsonl"), []byte(log.String()+`{"type":"end","t_us":11000000}`+"\n"), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	return folder
}

func TestOutputFormatsAndDetail(t *testing.T) {
	logs := reportLogs(t)
	for flags, want := range map[string]string{
		"--format text":                      "Remote entities: disparity in m\n",
		"--format json":                      `"schema": 1`,
		"--format csv":                       "\ns,bob,remote,near,time,",
		"--format markdown":                  "\n| near ",
		"--detail Clocks,episodes":           "== Episodes",
		"--detail all --format markdown":     "### Models",
		"--detail hits --detail corrections": "no shot records",
	} {
		stdout, stderr, status := run(t, append([]string{"analyze", logs}, strings.Fields(flags)...)...)
		if status != 0 || !strings.Contains(stdout, want) {
			t.Errorf("%s: status %d, %s, and no %q in\n%s", flags, status, stderr, want, stdout)
		}
	}
	if _, stderr, status := run(t, "analyze", logs, "--detail", "clock"); status != 2 || !strings.Contains(stderr, "clocks") {
		t.Errorf("an unknown topic gave status %d, %s", status, stderr)
	}
}

func TestOutputFilesAreMadeAndReplaced(t *testing.T) {
	logs, out := reportLogs(t), filepath.Join(t.TempDir(), "new")
	html, plots := filepath.Join(out, "report.html"), filepath.Join(out, "plots")
	for range 2 {
		if _, stderr, status := run(t, "analyze", logs, "--html", html, "--plots", plots); status != 0 || !strings.Contains(stderr, html) {
			t.Fatalf("status %d, %s", status, stderr)
		}
	}
	for path, want := range map[string]string{html: `id="replay"`, filepath.Join(plots, "ranking-remote.svg"): ">near</text>"} {
		if content, err := os.ReadFile(path); err != nil || !strings.Contains(string(content), want) {
			t.Errorf("%s: %v, or no %q in it", path, err, want)
		}
	}
}

func TestOutputNeverOverwritesALog(t *testing.T) {
	logs := reportLogs(t)
	files, _ := filepath.Glob(filepath.Join(logs, "*"))
	before, _ := os.ReadFile(files[0])
	for _, args := range [][]string{
		append([]string{"--html"}, files...), // what a shell makes of --html logs/*
		{logs, "--html", files[0]},
		{logs, "--html", logs},
		{logs, "--plots", files[0]},
	} {
		stdout, stderr, status := run(t, append([]string{"analyze"}, args...)...)
		if after, _ := os.ReadFile(files[0]); status != 2 || stdout != "" || strings.Count(stderr, "\n") != 1 || string(after) != string(before) {
			t.Errorf("%v: status %d, %s", args, status, stderr)
		}
	}
}
