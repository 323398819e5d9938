package logformat

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func formatPage(t *testing.T) string {
	t.Helper()
	page, err := os.ReadFile("../docs/log-format.md")
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(page), "\r\n", "\n")
}

func examples(t *testing.T, language string) (blocks []string) {
	t.Helper()
	for _, match := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllStringSubmatch(formatPage(t), -1) {
		blocks = append(blocks, match[1])
	}
	if len(blocks) == 0 {
		t.Fatalf("the page has no %s example", language)
	}
	return blocks
}

func TestDocumentedLogsOpen(t *testing.T) {
	for _, block := range append(examples(t, "jsonl"), examples(t, "csv")...) {
		got := readText(block)
		if want := strings.Count(block, "\n") - 1 - strings.Count(block, "# {"); got.err != nil || len(got.records) != want {
			t.Errorf("%s\ngives %d records, skips %q, error %v", block, len(got.records), got.skips, got.err)
		}
	}
}

func TestDocumentedScriptWritesLogs(t *testing.T) {
	shell, err := exec.LookPath("sh")
	if err != nil {
		t.Skip("no sh to run the example with")
	}
	script := exec.Command(shell, "-e", "-c", examples(t, "sh")[0])
	script.Dir = t.TempDir()
	if out, err := script.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	for name, last := range map[string]Record{
		"server": position(10_000_000, "p1", 50, 0, 0),
		"alice":  {HasTime: true, TimeMicros: 10_000_000, Entity: "p1", X: 49.5, Method: "buffered"},
	} {
		content, err := os.ReadFile(filepath.Join(script.Dir, "mylogs", name+".jsonl"))
		if err != nil {
			t.Fatal(err)
		}
		got := readText(string(content))
		if got.err != nil || got.skipped > 0 || got.header.Node != name || len(got.records) != 200 || got.records[199] != last {
			t.Errorf("%s: %d records, skips %q, error %v", name, len(got.records), got.skips, got.err)
		}
	}
}

func TestEveryFieldAndTypeIsDocumented(t *testing.T) {
	page, names := formatPage(t), append([]string{}, typeNames[:]...)
	for f := range noField {
		names = append(names, f.String())
	}
	for _, name := range names {
		if !strings.Contains(page, "`"+name+"`") {
			t.Errorf("the page does not mention %s", name)
		}
	}
}
