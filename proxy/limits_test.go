package proxy

import (
	"errors"
	"fmt"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/disparity/disparity/probe"
	"github.com/disparity/disparity/proxy/internal/udp"
)

func TestFault4ClientsAreLimitedAndOthersPlayOn(t *testing.T) {
	v := startVirtual(t, Config{MaxClients: 3, IdleTimeout: 5 * time.Second})
	for port := range 1000 {
		v.send(fmt.Sprint("10.0.0.9:", 1+port), "x")
		if port%100 == 0 {
			v.send(alice, "x")
		}
	}
	if got, s := len(v.run(ms)), v.Stats(); got != 12 || s.Up.Dropped["limit"] != 998 || len(s.Clients) != 3 || v.open() != 4 {
		t.Errorf("%d packets passed, with %d sockets open: %+v", got, v.open(), s)
	}
	wantWarning(t, v.Proxy, "--max-clients")

	for port := range 20 { // the idle make room, and are in the end forgotten
		v.run(6 * time.Second)
		v.wantDelay(fmt.Sprint("10.0.0.8:", 1+port), 0)
	}
	if s := v.Stats(); len(s.Clients) != 4 || s.Up.Delivered != 32 || v.open() != 2 {
		t.Errorf("%d sockets are open: %+v", v.open(), s)
	}
}

func TestFault4OnlyIdleClientsExpire(t *testing.T) {
	v := startVirtual(t, Config{IdleTimeout: 3 * time.Second, Clients: []Client{{Name: "alice", Order: 1, Link: delayed(7 * ms)}}})
	first, _ := v.pass(alice)
	for range 10 {
		v.pass(alice)
	}
	for range 10 {
		first.answer("only the server talks")
		v.run(time.Second)
	}
	if err := v.SetLink("alice", delayed(time.Minute)); err != nil {
		t.Fatal(err)
	}
	v.send(alice, "slow")
	if got := v.run(time.Minute); len(got) != 1 || got[0].from != first.from {
		t.Fatalf("a live game, or one with a packet queued, lost its socket: %+v", got)
	}

	v.run(time.Minute)
	if next, _ := v.handler.Advance(); !first.from.closed || v.Stats().Clients[0].Active || next != udp.Never {
		t.Errorf("an idle client kept its socket, or the idle proxy wakes at %v", next)
	}
	if err := v.ResetLink("alice"); err != nil {
		t.Fatal(err)
	}
	v.wantDelay(alice, 7*ms) // she is still herself
}

func TestRunningOutOfDescriptorsRefusesOnlyNewClients(t *testing.T) {
	v := startVirtual(t, Config{})
	v.pass(alice)
	v.dialErr = syscall.EMFILE
	v.send(bob, "x")
	if err := v.Rebind(All); err != nil {
		t.Fatal(err)
	}
	v.wantDelay(alice, 0)
	wantWarning(t, v.Proxy, "ulimit -n")
	wantWarning(t, v.Proxy, "client-1 keeps its address")
}

func TestFault5AFloodLeavesRoomForOthers(t *testing.T) {
	const limit = 1 << 20
	v := startVirtual(t, Config{Link: delayed(500 * ms), MaxQueuedBytes: limit})
	for _, size := range []int{60_000, 10, 1000, 9000} { // buffers of one size must not pile up beside the next
		payload := strings.Repeat("x", size)
		for range 3 * limit / (size + 256) {
			v.send(alice, payload)
		}
		for range 50 {
			v.send(bob, "x")
		}
		if q := v.relay.queue; q.held+q.spare > limit || q.held < limit/2-70_000 {
			t.Errorf("%d bytes are held and %d spare", q.held, q.spare)
		}
		v.run(time.Second)
	}
	if s := v.Stats(); s.Clients[0].Up.Dropped["limit"] == 0 || s.Clients[1].Up.Delivered != 200 {
		t.Errorf("got %+v", s.Clients)
	}
	wantWarning(t, v.Proxy, "--max-queued-mib")
}

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, syscall.ENOSPC }

func TestAFullDiskDoesNotStopTheTraffic(t *testing.T) {
	warned := make(chan error, 1)
	log, err := probe.Start(probe.Config{Header: probe.Header{Node: "proxy", Role: probe.Proxy}, Output: fullDisk{}, Buffer: 16, Warn: func(err error) { warned <- err }})
	if err != nil {
		t.Fatal(err)
	}
	v := startVirtual(t, Config{Log: log, Link: delayed(ms)})
	for range 100 {
		v.wantDelay(alice, ms)
	}
	if err := log.Close(); !errors.Is(err, syscall.ENOSPC) || !errors.Is(<-warned, syscall.ENOSPC) {
		t.Errorf("got %v", err)
	}
}
