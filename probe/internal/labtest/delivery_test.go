package labtest

import (
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/disparity/disparity/probe/internal/rig"
)

var bigLog = `{"format":"disparity","version":1,"node":"alice","role":"client"}` + "\n" +
	strings.Repeat(`{"t_us":1,"entity":"p","x":1,"y":2}`+"\n", 30_000)

// A relay passes connections on to a hub. While it is stalling, it passes only their first bytes.
type relay struct {
	address  string
	target   atomic.Value
	stalling atomic.Bool
}

func startRelay(t *testing.T, target string) *relay {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	r := &relay{address: listener.Addr().String()}
	r.target.Store(target)
	r.stalling.Store(true)
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go r.pass(conn)
		}
	}()
	return r
}

func (r *relay) pass(sender net.Conn) {
	defer func() { _ = sender.Close() }()
	target := r.target.Load().(string)
	if target == "" {
		return
	}
	hub, err := net.Dial("tcp", target)
	if err != nil {
		return
	}
	go func() {
		if r.stalling.Load() {
			_, _ = io.CopyN(hub, sender, int64(len(bigLog)/2))
			_, _ = io.Copy(io.Discard, sender)
		}
		_, _ = io.Copy(hub, sender)
		_ = hub.Close()
	}()
	_, _ = io.Copy(sender, hub)
}

func glob(dir, pattern string) []string {
	matches, _ := filepath.Glob(filepath.Join(dir, pattern))
	return matches
}

func awaitParts(t *testing.T, dir string, want int) {
	t.Helper()
	for giveUp := time.Now().Add(rig.Patience); len(glob(dir, ".incoming/*")) != want; time.Sleep(5 * time.Millisecond) {
		if time.Now().After(giveUp) {
			t.Fatalf("want %d unfinished uploads, but there are %v", want, glob(dir, ".incoming/*"))
		}
	}
}

func wantLogs(t *testing.T, dir string, want int) {
	t.Helper()
	if logs := glob(dir, "[^.]*"); len(logs) != want || want == 1 && rig.Read(t, logs[0]) != bigLog {
		t.Fatalf("want %d whole logs, but the folder holds %v", want, logs)
	}
}

func TestTheHubIsKilledInTheMiddleOfAnUpload(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	hub := startHub(t, dir)
	link := startRelay(t, hub.address)
	sender := start(t, "disparity upload --hub", link.address, rig.Write(t, "alice.jsonl", bigLog))
	awaitParts(t, dir, 1)
	link.target.Store("")
	hub.Kill()
	wantLogs(t, dir, 0)
	if analysis := start(t, "disparity analyze", dir); analysis.Status() != 2 || !strings.Contains(analysis.Output(), "no files") {
		t.Errorf("the analysis found the part: %s", analysis.Output())
	}

	link.stalling.Store(false)
	link.target.Store(startHub(t, dir).address)
	sender.Wait()
	wantLogs(t, dir, 1)
	awaitParts(t, dir, 0)
}

func TestTheSenderIsKilledInTheMiddleOfAnUpload(t *testing.T) {
	t.Parallel()
	dir, log := t.TempDir(), rig.Write(t, "alice.jsonl", bigLog)
	hub := startHub(t, dir)
	sender := start(t, "disparity upload --hub", startRelay(t, hub.address).address, log)
	awaitParts(t, dir, 1)
	sender.Kill()
	awaitParts(t, dir, 0)
	wantLogs(t, dir, 0)

	start(t, "disparity upload --hub", hub.address, log).Wait()
	wantLogs(t, dir, 1)
	if _, err := os.Stat(log); err != nil {
		t.Error(err)
	}
}
