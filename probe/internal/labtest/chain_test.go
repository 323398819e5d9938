package labtest

import (
	"math"
	"strings"
	"testing"

	"github.com/disparity/disparity/analyze"
	"github.com/disparity/disparity/probe/internal/rig"
)

func TestServerProxyClientsAndAnalyzerAsProcesses(t *testing.T) {
	t.Parallel()
	logs, address := t.TempDir(), rig.FreeUDP(t)
	server := start(t, "refgame server --shooting=false --ntp-listen 127.0.0.1:0 --listen", address, "--log", logs)
	server.Await(address)
	proxy := start(t, "lagproxy --listen 127.0.0.1:0 --delay 100ms --target", address)
	proxied := proxy.Await(`client at (127\.0\.0\.1:\d+)`)[1]

	const bot = "refgame client --duration 4s --movement car --methods newest,reckon --name"
	near := start(t, bot, "near", "--log", logs, "--server", address)
	far := start(t, bot, "far", "--log", logs, "--server", proxied, "--clock-offset", "3h")
	near.Wait()
	far.Wait()
	server.Interrupt()
	if summary := proxy.Interrupt(); !strings.Contains(summary, "grows by 200 ms") || !strings.Contains(summary, "client-1") {
		t.Errorf("the proxy said:\n%s", summary)
	}

	rows := map[string]analyze.Row{}
	for _, row := range analyse(t, logs).Groups {
		if row.Join != analyze.JoinTime || row.Coverage < 0.9 || row.LagMillis == nil {
			t.Fatalf("%+v", row)
		}
		rows[row.Client+" "+row.Method] = row
	}
	if len(rows) != 4 {
		t.Fatalf("got rows %v, want two methods on two clients", rows)
	}
	if extra := *rows["far newest"].LagMillis - *rows["near newest"].LagMillis; math.Abs(extra-100) > 30 {
		t.Errorf("the proxy put newest %.0f ms further behind, want 100", extra)
	}
	if newest, reckon := *rows["far newest"].Mean, *rows["far reckon"].Mean; reckon > newest/2 {
		t.Errorf("reckon is off by %.3f m and newest by %.3f m", reckon, newest)
	}
}
