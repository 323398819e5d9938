package labtest

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/disparity/disparity/analyze"
	"github.com/disparity/disparity/logformat"
	"github.com/disparity/disparity/probe/internal/rig"
)

// A skew is how a node's clock differs from the time of day.
type skew struct {
	offset   time.Duration
	driftPPM float64
}

var skews = map[string]skew{
	"server": {3 * time.Second, -100},
	"alice":  {-47 * time.Second, 100},
	"bob":    {25 * time.Minute, 100},
	"carol":  {-9 * time.Hour, -100},
	"proxy":  {}, // its clock cannot be skewed
}

// wire gives each machine a namespace, and an address on one switch: 10.0.0.1, 10.0.0.2, and so on.
func wire(t *testing.T, machines ...string) map[string]rig.Namespace {
	room, lab := rig.NewNamespace(t), map[string]rig.Namespace{}
	room.IP("link add switch up type bridge")
	for i, name := range machines {
		machine := rig.NewNamespace(t)
		room.IP(fmt.Sprintf("link add port%d up master switch type veth peer name cable netns %s", i, machine.Name))
		machine.IP(fmt.Sprintf("address add 10.0.0.%d/24 dev cable", i+1))
		machine.IP("link set cable up")
		lab[name] = machine
	}
	return lab
}

// playInTheLab plays a match as docs/lab.md says to, and returns the hub's folder.
func playInTheLab(t *testing.T) string {
	lab, collected, proxyLog := wire(t, "hub", "server", "proxy", "alice", "bob", "carol"), t.TempDir(), filepath.Join(t.TempDir(), "proxy.jsonl")
	on := func(machine, words string, rest ...string) *rig.Process {
		return rig.Start(t, lab[machine].Command(program(t, words, rest...)...)...)
	}
	hub := on("hub", "disparity hub --listen 0.0.0.0 --out", collected)
	toHub := " --hub 10.0.0.1 --token " + hub.Await(`--hub 10\.0\.0\.1:12380 --token (\S+)`)[1]
	play := func(node, words string) *rig.Process {
		return on(node, fmt.Sprintf("refgame %s --clock-offset %v --clock-drift %v", words, skews[node].offset, skews[node].driftPPM)+toHub)
	}
	on("alice", "disparity clock 10.0.0.1").Wait()
	if stranger := on("alice", "disparity hub status --hub 10.0.0.1"); stranger.Status() != 2 || !strings.Contains(stranger.Output(), "token") {
		t.Errorf("without the token: %s", stranger.Output())
	}

	server := play("server", "server --listen 10.0.0.2:7777 --session run-7")
	server.Await("listening")
	proxy := on("proxy", "lagproxy --listen 10.0.0.3:7778 --target 10.0.0.2:7777 --delay 40ms --session run-7 --ntp 10.0.0.1:12300 --log", proxyLog)
	proxy.Await("7778")
	var clients []*rig.Process
	for _, name := range []string{"alice", "bob", "carol"} {
		clients = append(clients, play(name, "client --server 10.0.0.3:7778 --duration 10s --methods newest,buffered,reconcile --name "+name))
	}
	for _, client := range clients {
		client.Wait()
	}
	server.Interrupt()
	proxy.Interrupt()
	on("proxy", "disparity upload"+toHub, proxyLog).Wait()

	status := hub.Interrupt()
	t.Log(status)
	if strings.Count(status, " yes ") != len(skews) || strings.Contains(status, "awaited") {
		t.Error("the hub does not show every node as synced and delivered")
	}
	return collected
}

// unskew copies a log into dir with its known skew taken out by arithmetic, so that all
// nodes share one clock and need no sync.
func unskew(path, dir string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	in, err := logformat.NewReader(file, path)
	if err != nil || in.Header().Role == logformat.RoleProxy {
		return err
	}
	header := in.Header()
	header.ReferenceClock = true
	out, err := logformat.Create(filepath.Join(dir, filepath.Base(path)), header)
	if err != nil {
		return err
	}
	s, first := skews[header.Node], int64(0)
	for in.Next() && err == nil {
		r := *in.Record()
		if first == 0 {
			first = r.TimeMicros // the drift began a moment earlier, which is worth some microseconds
		}
		r.TimeMicros -= s.offset.Microseconds() + int64(float64(r.TimeMicros-first)*s.driftPPM/1e6)
		if r.Type != logformat.Sync {
			err = out.Write(&r)
		}
	}
	return errors.Join(err, in.Err(), in.Close(), out.Close())
}

func TestALabInMiniature(t *testing.T) {
	t.Parallel()
	collected, oneClock := playInTheLab(t), t.TempDir()
	for _, log := range glob(collected, "run-7/*") {
		if err := unskew(log, oneClock); err != nil {
			t.Fatal(err)
		}
	}
	got, want := analyse(t, collected), analyse(t, oneClock)
	if len(got.Clocks) != len(skews) || len(got.Groups) != 9 || len(want.Groups) != 9 {
		t.Fatalf("clocks %+v, and %d and %d groups", got.Clocks, len(got.Groups), len(want.Groups))
	}
	for _, c := range got.Clocks {
		checkClock(t, c)
	}
	for i, row := range got.Groups {
		same := want.Groups[i]
		if row.Join != analyze.JoinTime || row.Mean == nil || same.Mean == nil {
			t.Fatalf("%+v against %+v", row, same)
		}
		t.Logf("%s, %s: mean %.5f m, and on one clock %.5f m", row.Client, row.Method, *row.Mean, *same.Mean)
		if aMillisecond := *same.MeanSpeed / 1000; math.Abs(*row.Mean-*same.Mean) > aMillisecond {
			t.Errorf("they differ by more than the %.5f m of a millisecond's movement", aMillisecond)
		}
	}
}

func checkClock(t *testing.T, c analyze.Clock) {
	if c.OffsetMicros == nil || c.DriftPPM == nil {
		t.Fatalf("%s is not synced: %+v", c.Node, c)
	}
	if s := skews[c.Node]; s != (skew{}) {
		miss := *c.OffsetMicros + float64(s.offset.Microseconds())
		t.Logf("%s: offset off by %.0f µs (bound %.0f µs), drift %.1f ppm for %v", c.Node, miss, *c.BoundMicros, *c.DriftPPM, s.driftPPM)
		if math.Abs(miss) > 1000 || math.Abs(*c.DriftPPM-s.driftPPM) > 50 {
			t.Error("want the offset to within 1 ms, and the drift to within 50 ppm")
		}
	}
}
