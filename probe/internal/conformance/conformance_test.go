package conformance

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/disparity/disparity/probe/internal/rig"
)

// A take is one script, and the log that playing it leaves.
type take struct {
	t      *testing.T
	log    string
	script strings.Builder
}

// newTake starts a script that syncs with the time source at address, unless that is empty.
func newTake(t *testing.T, address string, buffer int) *take {
	k := &take{t: t, log: filepath.Join(t.TempDir(), "new", "föld er", "alice.jsonl")}
	host, port := "", "1"
	if address != "" {
		host, port, _ = net.SplitHostPort(address)
	}
	return k.add("start", k.log, host, port, buffer)
}

func (k *take) add(fields ...any) *take {
	for i, field := range fields {
		if i > 0 {
			k.script.WriteByte('\t')
		}
		fmt.Fprint(&k.script, field)
	}
	k.script.WriteByte('\n')
	return k
}

const sampleMicros = 1000

func (k *take) samples(n int) *take {
	k.add("frame", sampleMicros, 1)
	for i := range n {
		k.add("position", "p", i, 0, 0, 0, "", "")
	}
	return k
}

func (k *take) start(play player) *rig.Process {
	return rig.Start(k.t, play(rig.Write(k.t, "script", k.script.String()))...)
}

// A line is a line of a log as a strict JSON parser reads it.
type line map[string]any

func (k *take) lines() []line {
	k.t.Helper()
	var lines []line
	for text := range strings.Lines(rig.Read(k.t, k.log)) {
		var l line
		if err := json.Unmarshal([]byte(text), &l); err != nil {
			k.t.Fatalf("%q: %v", text, err)
		}
		lines = append(lines, l)
	}
	return lines
}

// byType files samples under "".
func (k *take) byType() map[string][]line {
	found := map[string][]line{}
	for _, l := range k.lines()[1:] {
		kind, _ := l["type"].(string)
		found[kind] = append(found[kind], l)
	}
	return found
}

type check func(t *testing.T, play player)

// moreChecks holds those that only some systems can make.
var moreChecks = map[string]check{}

func TestEveryProbe(t *testing.T) {
	t.Parallel()
	var probes sync.WaitGroup
	for _, d := range drivers {
		// These mostly sleep, so they all run at once, whatever -parallel says.
		probes.Go(func() { t.Run(d.name, d.test) })
	}
	probes.Wait()
}

func (d driver) test(t *testing.T) {
	play := d.build(t)
	checks := map[string]check{"records the motion": d.recordsTheMotion}
	if !d.variant {
		maps.Copy(checks, moreChecks)
		maps.Copy(checks, map[string]check{
			"never overwrites":        neverOverwrites,
			"counts what it drops":    countsWhatItDrops,
			"survives a crash":        survivesACrash,
			"keeps the lab's pace":    keepsTheLabsPace,
			"syncs with chrony":       syncsWithChrony,
			"obeys RATE":              asks(kiss("RATE"), 2),
			"obeys DENY":              asks(kiss("DENY"), 1),
			"outlasts a silence":      asks(func([]byte) bool { return false }, 0),
			"doubts an unset source":  asks(set(0, "\xe4"), 0),
			"doubts another's answer": asks(set(24, "stranger"), 0),
		})
	}
	var running sync.WaitGroup
	for name, check := range checks {
		running.Go(func() { t.Run(name, func(t *testing.T) { check(t, play) }) })
	}
	running.Wait()
}

func neverOverwrites(t *testing.T, play player) {
	k := newTake(t, "", 100).samples(1)
	k.start(play).Wait()
	first := rig.Read(t, k.log)
	again := k.start(play)
	if status := again.Status(); status != 3 || !strings.Contains(again.Output(), "never overwritten") || rig.Read(t, k.log) != first {
		t.Errorf("status %d: %s", status, again.Output())
	}
}

func countsWhatItDrops(t *testing.T, play player) {
	const sent = 5000
	k := newTake(t, "", 32).samples(sent).add("teleport", "p")
	output := k.start(play).Wait()
	got := k.byType()
	var dropped float64
	for _, notice := range got["dropped"] {
		dropped += notice["count"].(float64)
	}
	if dropped == 0 || len(got[""])+int(dropped) != sent || len(got["teleport"]) != 1 || !strings.Contains(output, fmt.Sprintln("dropped", dropped)) {
		t.Errorf("%d samples, %d teleports and %v dropped are in the log, and the driver says: %s", len(got[""]), len(got["teleport"]), dropped, output)
	}
}

func survivesACrash(t *testing.T, play player) {
	k := newTake(t, "", 100).samples(10).add("sleep", 2000).add("crash")
	k.start(play).Status()
	if got := k.byType(); len(got[""]) != 10 || len(got["end"]) != 0 {
		t.Errorf("the log holds %v", got)
	}
}

// keepsTheLabsPace wants no more than eight requests at once, and then two a second.
func keepsTheLabsPace(t *testing.T, play player) {
	s, began := startSource(t, nil), time.Now()
	k := newTake(t, s.address(), 100).add("await", 10)
	k.start(play).Wait()
	if most := 8 + int64(time.Since(began)/(500*time.Millisecond)); s.requests.Load() > most {
		t.Errorf("%d requests in %v", s.requests.Load(), time.Since(began))
	}
}

// syncsWithChrony logs a sample at a known time of day, which the best exchange must lead back to.
func syncsWithChrony(t *testing.T, play player) {
	chrony, origin := rig.ChronyServer(t), time.Now().UnixMicro()
	k := newTake(t, chrony, 100).add("await", 8).add("origin", origin).samples(1)
	k.start(play).Wait()
	got := k.byType()
	best := slices.MinFunc(got["sync"], func(a, b line) int { return cmp.Compare(a["rtt_us"].(float64), b["rtt_us"].(float64)) })
	miss := got[""][0]["t_us"].(float64) + best["offset_us"].(float64) - float64(origin+sampleMicros)
	t.Logf("off by %v µs, with a round trip of %v µs", miss, best["rtt_us"])
	const readingMicros = 100 // for the driver's own comparison of two clocks
	if math.Abs(miss) > best["rtt_us"].(float64)/2+readingMicros || best["source"] != chrony {
		t.Errorf("the best exchange is %v", best)
	}
}

// asks checks that a probe gets no time from a source, and logs on. In 3 s it may make up to
// most requests; zero sets no limit.
func asks(alter func([]byte) bool, most int64) check {
	return func(t *testing.T, play player) {
		s := startSource(t, alter)
		k := newTake(t, s.address(), 100).add("sleep", 3000).samples(1)
		k.start(play).Wait()
		got, requests := k.byType(), s.requests.Load()
		if requests == 0 || most > 0 && requests > most || len(got["sync"]) != 0 || len(got[""]) != 1 || len(got["end"]) != 1 {
			t.Errorf("after %d requests the log holds %v", requests, got)
		}
	}
}

// Godot 4 cannot be run here, so all but its engine calls must be the very text that Godot 3 runs.
func TestTheGodotVersionsShareTheirLogic(t *testing.T) {
	functions := regexp.MustCompile(`func \w+\(.*:`)
	for _, name := range []string{"disparity_probe.gd", "example.gd"} {
		var shared, signatures [2]string
		for i, version := range []string{"godot3", "godot4"} {
			text, err := os.ReadFile(filepath.Join("../../godot", version, name))
			before, after, found := strings.Cut(string(text), "# ---- What is particular to Godot")
			if err != nil || !found {
				t.Fatalf("%s/%s has no particular part (%v)", version, name, err)
			}
			shared[i], signatures[i] = before, strings.Join(functions.FindAllString(after, -1), "\n")
		}
		if shared[0] != shared[1] || signatures[0] != signatures[1] {
			t.Errorf("the two versions of %s differ in their shared part, or in the functions of the other", name)
		}
	}
}
