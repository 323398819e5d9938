package live

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/disparity/disparity/cmd/internal/game"
	"github.com/disparity/disparity/cmd/internal/game/client"
	"github.com/disparity/disparity/cmd/internal/game/server"
	"github.com/disparity/disparity/probe"
	"github.com/disparity/disparity/probe/clock"
)

func TestTimeSourceStaysOnTheMachineDialled(t *testing.T) {
	dialled := netip.MustParseAddrPort("[::1]:7778")
	for told, want := range map[string]string{":12300": "[::1]:12300", "[::1]:123": "[::1]:123", "": "", "time.test:123": "", "time.test": "", ":x": ""} {
		if got, err := TimeSource(told, dialled); got != want || (err != nil) != (want == "") {
			t.Errorf("%q: got %q, %v", told, got, err)
		}
	}
}

// BenchmarkFullServer plays a logged match of 64 bots over loopback, all in this
// process, for a second per iteration. Run it with -benchtime 20x.
func BenchmarkFullServer(b *testing.B) {
	must := func(err error) {
		if err != nil {
			b.Fatal(err)
		}
	}
	conn, err := net.ListenUDP("udp", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)})
	must(err)
	config := server.Config{Settings: game.Defaults(), Session: NewSession(), Secret: Secret()}
	config.Probe, err = probe.Start(probe.Config{Header: config.Header(), Path: filepath.Join(b.TempDir(), "server.jsonl")})
	must(err)
	s, err := server.New(config, Sender(conn))
	must(err)

	ctx, cancel := context.WithCancel(b.Context())
	var nodes sync.WaitGroup
	run := func(node game.Node, conn *net.UDPConn) {
		nodes.Go(func() {
			if err := Run(ctx, node, conn, clock.System()); err != nil {
				b.Error(err)
			}
		})
	}
	timed, began := &timedNode{Node: s}, time.Now()
	run(timed, conn)
	address := netip.MustParseAddrPort(conn.LocalAddr().String())
	for i := range 64 {
		socket, err := Socket(address)
		must(err)
		c, err := client.New(client.Config{Settings: config.Settings, Name: fmt.Sprint("bot-", i), Server: address}, Sender(socket))
		must(err)
		run(c, socket)
	}
	for b.Loop() {
		time.Sleep(time.Second)
	}
	elapsed := time.Since(began)
	cancel()
	nodes.Wait()
	must(config.Probe.Close())

	stats := s.Stats()
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(stats.Joins), "players")
	b.ReportMetric(float64(stats.Ticks-stats.MissedTicks)/elapsed.Seconds(), "timely-ticks/s")
	b.ReportMetric(float64(stats.MissedTicks), "missed-ticks")
	b.ReportMetric(100*float64(stats.Repeated)/float64(stats.Inputs), "%inputs-repeated")
	b.ReportMetric(100*timed.busy.Seconds()/elapsed.Seconds(), "%server-busy")
	b.ReportMetric(float64(config.Probe.Dropped()), "dropped-records")
}

// A timedNode adds up the time spent in a node, its sends included.
type timedNode struct {
	game.Node
	busy time.Duration
}

func (n *timedNode) Advance(now time.Duration) {
	began := time.Now()
	n.Node.Advance(now)
	n.busy += time.Since(began)
}

func (n *timedNode) Receive(now time.Duration, from netip.AddrPort, datagram []byte) {
	began := time.Now()
	n.Node.Receive(now, from, datagram)
	n.busy += time.Since(began)
}
