package main

import (
	"strings"
	"testing"

	"github.com/disparity/disparity/cmd/internal/command"
)

// run runs the program in this process.
func run(t *testing.T, args ...string) (stdout, stderr string, status int) {
	t.Helper()
	var out, errs strings.Builder
	status = command.Run(t.Context(), newApp(), args, &out, &errs)
	return out.String(), errs.String(), status
}

func TestVersion(t *testing.T) {
	stdout, stderr, status := run(t, "--version")
	if !strings.HasPrefix(stdout, "disparity version ") || stderr != "" || status != 0 {
		t.Errorf("got %q, %q, status %d", stdout, stderr, status)
	}
}
