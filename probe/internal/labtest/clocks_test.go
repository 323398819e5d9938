package labtest

import (
	"encoding/json"
	"math"
	"net"
	"strconv"
	"strings"
	"testing"

	"github.com/disparity/disparity/analyze"
	"github.com/disparity/disparity/probe/internal/rig"
)

func TestChronyAcceptsTheHub(t *testing.T) {
	t.Parallel()
	_, port, _ := net.SplitHostPort(startHub(t, t.TempDir()).timeSource)
	client := rig.Chrony(t, []string{"-Q"}, "port 0", "server 127.0.0.1 port "+port+" minpoll -4 maxpoll -4")
	seconds, err := strconv.ParseFloat(client.Await(`System clock wrong by (\S+) seconds`)[1], 64)
	t.Logf("chrony finds the hub %.0f µs from the system's clock", seconds*1e6)
	if err != nil || math.Abs(seconds) > 0.005 {
		t.Error(client.Output())
	}
}

func TestClockAgainstChrony(t *testing.T) {
	t.Parallel()
	output := start(t, "disparity clock --format json", rig.ChronyServer(t)).Wait()
	var got map[string]any
	// Chrony serves this machine's own time, so the true offset is zero.
	if err := json.Unmarshal([]byte(output), &got); err != nil || math.Abs(got["offset_us"].(float64)) > got["bound_us"].(float64)+100 {
		t.Error(output)
	}
}

func TestAMatchOutlastsItsTimeSource(t *testing.T) {
	t.Parallel()
	silent, err := net.ListenPacket("udp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = silent.Close() })
	logs := t.TempDir()
	server := start(t, "refgame server --listen 127.0.0.1:0 --ntp", silent.LocalAddr().String(), "--log", logs)
	address := server.Await(`listening on (\S+),`)[1]
	client := start(t, "refgame client --name alice --server", address, "--ntp", silent.LocalAddr().String(), "--log", logs)
	client.Await("logging goes on without it")
	client.Interrupt()
	server.Interrupt()

	result := analyse(t, logs)
	if len(result.Groups) == 0 || result.Groups[0].Join != analyze.JoinTick || result.Groups[0].Samples == 0 || result.Groups[0].ClockBound != nil {
		t.Errorf("the groups are %+v", result.Groups)
	}
	if warnings := strings.Join(result.Warnings, "\n"); !strings.Contains(warnings, "tick") || !strings.Contains(warnings, "sync") {
		t.Errorf("the report warns only of: %s", warnings)
	}
}
