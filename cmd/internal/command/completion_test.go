package command

import (
	"strings"
	"testing"
)

func TestCompletions(t *testing.T) {
	for line, want := range map[string]string{
		":":                         "show gate fail completion",
		"help :sh":                  "show",
		"show :--l":                 "--loss --label",
		"show a.log --all :--f":     "--format",
		"show --format :":           "text json",
		"show --format = :j":        "json",
		"show --format :=":          "text json",
		"show :--format=j":          "--format=json",
		"show --delay :":            "",
		"show --label --format :":   "",
		"show --all :":              "",
		"completion :":              "bash zsh fish powershell",
		"show -- :--":               "", // and the command must not run
		"fail -- :":                 "",
		"fail --no-such-flag :--he": "--help",
	} {
		stdout, stderr, status := runTool(t, completeWord+" "+line)
		if got := strings.Join(strings.Fields(stdout), " "); got != want || stderr != "" || status != 0 {
			t.Errorf("%s: got %q, %q, status %d", line, got, stderr, status)
		}
	}
}

func TestCompletionNeedsAKnownShell(t *testing.T) {
	if stdout, stderr, status := runTool(t, "completion csh"); stdout != "" || !strings.Contains(stderr, "bash, zsh") || status != 2 {
		t.Errorf("got %q, %q, status %d", stdout, stderr, status)
	}
}
