package game_test

import (
	"os"
	"strings"
	"testing"

	"github.com/disparity/disparity/cmd/internal/game"
)

func TestSettingsByText(t *testing.T) {
	s := settings(t, "tick-rate", "128", "snapshot-rate", "20", "rewind", "off", "leniency", "25%", "heartbeat", "0")
	if s.SnapshotEvery() != 6 || s.Rewind || s.Leniency != 0.25 || s.Heartbeat != 0 || s.Validate() != nil {
		t.Errorf("got %+v", s)
	}
	for pair, want := range map[string]string{
		"tick=64": "choose from tick-rate", "tick-rate=NaN": "not a number", "heartbeat=200": "write 200ms", "leniency=5": "write 5%",
		"movement=fly": "strafe, car, patrol", "rewind=maybe": "neither", "aim=reconcile": "name a remote method", "redundancy=0": "from 1 to 16",
	} {
		key, value, _ := strings.Cut(pair, "=")
		before := s
		if err := s.Set(key, value); err == nil || !strings.Contains(err.Error(), want) || s != before {
			t.Errorf("%s: got %v, want %q", pair, err, want)
		}
	}
	for _, bad := range []game.Settings{{}, settings(t, "snapshot-rate", "100"), settings(t, "send", "position", "update", "threshold")} {
		if bad.Validate() == nil {
			t.Errorf("%+v passes", bad)
		}
	}
}

func TestEverySettingIsDocumented(t *testing.T) {
	page, err := os.ReadFile("../../../docs/reference-game.md")
	if err != nil {
		t.Fatal(err)
	}
	defaults := game.Defaults()
	for _, key := range game.Keys() {
		if row := "| `--" + key.Name + "` | `" + key.Get(&defaults) + "` |"; !strings.Contains(string(page), row) {
			t.Errorf("the manual lacks %s", row)
		}
	}
}
