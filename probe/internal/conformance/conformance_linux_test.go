package conformance

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/disparity/disparity/probe/internal/rig"
)

func init() {
	moreChecks["is polite to a public server"] = isPolite
	moreChecks["survives a full disk"] = survivesAFullDisk
}

// isPolite gives the source an address that is not private, in a network of the test's own.
func isPolite(t *testing.T, play player) {
	network := rig.NewNamespace(t)
	network.IP("address add 198.51.100.1/32 dev lo")
	s := serve(t, network.ListenUDP("198.51.100.1:123"), nil)
	k := newTake(t, s.address(), 100).add("await", 1).add("sleep", 1000)
	k.start(func(script string) []string { return network.Command(play(script)...) }).Wait()
	if requests := s.requests.Load(); requests > 2 {
		t.Errorf("%d requests in a second", requests)
	}
}

func survivesAFullDisk(t *testing.T, play player) {
	k := newTake(t, "", 10000).samples(5000).add("sleep", 1500).samples(10)
	disk := filepath.Dir(k.log)
	if err := os.MkdirAll(disk, 0o777); err != nil {
		t.Fatal(err)
	}
	onSmallDisk := rig.SmallDisk(t, disk, "8k")
	output := k.start(func(script string) []string { return slices.Concat(onSmallDisk, play(script)) }).Wait()
	if !strings.Contains(output, "\nincomplete\n") {
		t.Errorf("the driver says: %s", output)
	}
}
