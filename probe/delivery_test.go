package probe_test

import (
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/disparity/disparity/probe"
	"github.com/disparity/disparity/probe/clock"
	"github.com/disparity/disparity/probe/hub"
)

const token = "0123456789abcdef"

// A lab is a hub and its time source.
type lab struct {
	address, dir string
	changes      chan hub.Node
	down         atomic.Bool
}

func startLab(t *testing.T) *lab {
	l := &lab{dir: t.TempDir(), changes: make(chan hub.Node, 8)}
	times, err := net.ListenPacket("udp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	h, err := hub.Open(hub.Config{Dir: l.dir, Token: token, TimePort: times.LocalAddr().(*net.UDPAddr).Port, Changed: func(n hub.Node) { l.changes <- n }})
	if err != nil {
		t.Fatal(err)
	}
	go func() { _ = clock.Responder{Answered: h.Synced}.Serve(times) }()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if l.down.Load() {
			panic(http.ErrAbortHandler)
		}
		h.ServeHTTP(w, r)
	}))
	t.Cleanup(func() {
		server.Close()
		_, _ = times.Close(), h.Close()
	})
	l.address = server.Listener.Addr().String()
	return l
}

func next[T any](t *testing.T, from <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-from:
	case <-time.After(30 * time.Second):
		t.Fatal("nothing came")
	}
	return value
}

func TestSyncsToAHubThatStartsLateAndDelivers(t *testing.T) {
	l, path, warned := startLab(t), filepath.Join(t.TempDir(), "alice.jsonl"), make(chan error, 8)
	l.down.Store(true)
	p := start(t, probe.Config{Path: path, Hub: l.address, HubToken: token, Warn: func(err error) { warned <- err }})
	if err := next(t, warned); !strings.Contains(err.Error(), "no answer from hub") {
		t.Error(err)
	}
	l.down.Store(false)
	for next(t, l.changes).Name != "alice" {
		continue
	}
	stop(t, p)

	local, _ := os.ReadFile(path)
	sent, err := os.ReadFile(filepath.Join(l.dir, "alice.jsonl"))
	if err != nil || string(sent) != string(local) || !strings.Contains(string(sent), `"sync"`) || !strings.Contains(string(sent), `"end"`) {
		t.Errorf("the hub has %q (%v), and the node %q", sent, err, local)
	}
}

func TestAWrongTokenIsSaidAtOnceAndLosesNothing(t *testing.T) {
	l, path, warned := startLab(t), filepath.Join(t.TempDir(), "alice.jsonl"), make(chan error, 8)
	p := start(t, probe.Config{Path: path, Hub: l.address, HubToken: "wrong", Warn: func(err error) { warned <- err }})
	if err := next(t, warned); !strings.Contains(err.Error(), "token") {
		t.Error(err)
	}
	next(t, l.changes) // it asks for the time all the same
	if err := p.Close(); err == nil || !strings.Contains(err.Error(), "disparity upload") {
		t.Errorf("Close gave %v", err)
	}
	if local, err := os.ReadFile(path); err != nil || !strings.Contains(string(local), `"end"`) {
		t.Errorf("the local log is %q, %v", local, err)
	}
}
