package rig

import (
	"os"
	"os/exec"
	"testing"
)

// SmallDisk returns the start of a command line whose program, and no other, finds a
// disk of the given size, such as "8k", at the folder dir. It needs root.
func SmallDisk(t *testing.T, dir, size string) []string {
	t.Helper()
	argv := []string{Tool(t, "unshare"), "--mount", "sh", "-c", `mount -t tmpfs -o "size=$0" small "$1" && shift && exec "$@"`, size, dir}
	if os.Geteuid() != 0 {
		t.Skip("mounting a small disk needs root")
	}
	if output, err := exec.Command(argv[0], append(argv[1:], "true")...).CombinedOutput(); err != nil {
		Missing(t, "cannot mount a small disk: %s", output)
	}
	return argv
}
