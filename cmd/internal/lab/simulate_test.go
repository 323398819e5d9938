package lab

import (
	"bytes"
	"context"
	"errors"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"testing"
	"time"

	"github.com/disparity/disparity/analyze"
	"github.com/disparity/disparity/cmd/internal/game"
	"github.com/disparity/disparity/cmd/internal/netcode"
	"github.com/disparity/disparity/proxy/impair"
)

func threeBots(t testing.TB, link impair.Settings, methods string) Match {
	t.Helper()
	specs, err := netcode.ParseList(methods)
	if err != nil {
		t.Fatal(err)
	}
	return Match{Session: "s", Seed: 1, Duration: 10 * time.Second, Settings: game.Defaults(), Players: Bots(3, impair.Symmetric(link), specs)}
}

func simulated(t testing.TB, m Match, options analyze.Options) (*Record, *analyze.Result) {
	t.Helper()
	record, err := Simulate(t.Context(), m)
	if err != nil {
		t.Fatal(err)
	}
	result, err := record.Analyze(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	return record, result
}

var roughLink = impair.Settings{Delay: 40 * time.Millisecond, Jitter: 15 * time.Millisecond, Loss: 0.03, Duplicate: 0.02, Corrupt: 0.02, Reorder: 0.02}

func TestLagIsWhatArithmeticSays(t *testing.T) {
	const halfInterval = 1.5 * 1000 / 64 // ms: newest is on average half a snapshot old
	for _, delay := range []float64{0, 100, 400} {
		m := threeBots(t, impair.Settings{Delay: time.Duration(delay) * time.Millisecond}, "newest,buffered")
		m.Settings.Shooting = false
		_, result := simulated(t, m, analyze.Options{From: 2 * time.Second})
		want := map[string]float64{"newest": delay + halfInterval, "buffered": delay + 100}
		for _, row := range result.Groups {
			if math.Abs(*row.LagMillis-want[row.Method]) > 2 || row.Join != analyze.JoinTime {
				t.Errorf("at %v ms, %s on %s lags %.1f ms, want %.1f", delay, row.Method, row.Client, *row.LagMillis, want[row.Method])
			}
		}
		if len(result.Groups) != 6 || len(result.Warnings) > 0 {
			t.Errorf("at %v ms: %d groups, and warnings %q", delay, len(result.Groups), result.Warnings)
		}
	}
}

// At equal rates a client's frames keep their place between snapshots, so that place must be a matter of luck.
func TestFramesAreNotInStepWithSnapshots(t *testing.T) {
	const players, want = 16, 50 + 1.5*1000/60
	m := threeBots(t, impair.Settings{Delay: 50 * time.Millisecond}, "wait")
	m.Players, m.Duration = Bots(players, m.Players[0].Link, m.Players[0].Methods), 4*time.Second
	m.Settings.TickRate, m.Settings.Shooting, m.Settings.Movement = 60, false, "car"
	_, result := simulated(t, m, analyze.Options{From: time.Second, SkipModels: true})
	var lag float64
	for _, row := range result.Groups {
		lag += *row.LagMillis / players
	}
	if math.Abs(lag-want) > 3 {
		t.Errorf("wait lags %.1f ms on average, want the delay and half an interval: %.1f", lag, want)
	}
}

func TestTheSeedFixesEveryByte(t *testing.T) {
	logsOf := func(seed uint64) []byte {
		m := threeBots(t, roughLink, "kalman,reconcile")
		m.Seed, m.Dir, m.PacketLog, m.Duration = seed, t.TempDir(), true, 3*time.Second
		record, _ := simulated(t, m, analyze.Options{})
		var all []byte
		for _, path := range record.Files {
			text, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			all = append(all, text...)
		}
		return all
	}
	if first := logsOf(1); !bytes.Equal(first, logsOf(1)) || bytes.Equal(first, logsOf(2)) {
		t.Error("the logs are not a function of the seed")
	}
}

func TestFilesAnalyseAsMemoryDoes(t *testing.T) {
	m := threeBots(t, roughLink, "lerp,reckon,wait")
	m.Dir, m.Compress, m.PacketLog = filepath.Join(t.TempDir(), "logs"), true, true
	_, inMemory := simulated(t, m, analyze.Options{})
	onDisk, err := analyze.Files(t.Context(), []string{m.Dir}, analyze.Options{})
	if err != nil {
		t.Fatal(err)
	}
	if len(onDisk.Groups) != 9 || len(onDisk.Links) != 6 || !reflect.DeepEqual(inMemory.Groups, onDisk.Groups) {
		t.Errorf("in memory %+v\non disk %+v", inMemory.Groups, onDisk.Groups)
	}
}

func TestThePacketLogHoldsDuplicates(t *testing.T) {
	packets := func(duplicate float64) int {
		m := threeBots(t, impair.Settings{Duplicate: duplicate}, "newest")
		m.Dir, m.PacketLog, m.Duration = t.TempDir(), true, 2*time.Second
		simulated(t, m, analyze.Options{})
		text, err := os.ReadFile(m.logPath(proxyNode))
		if err != nil {
			t.Fatal(err)
		}
		return bytes.Count(text, []byte(`"packet"`))
	}
	if once, twice := packets(0), packets(1); once == 0 || twice < 2*once {
		t.Errorf("%d packets are logged, and %d when each is duplicated", once, twice)
	}
}

func TestOnlyObserversLogAndAHostIsNotCounted(t *testing.T) {
	m := threeBots(t, roughLink, "lerp")
	m.Settings.Hosted, m.Players[2].Methods = true, nil
	_, result := simulated(t, m, analyze.Options{})
	if g := result.Groups; len(g) != 2 || !g[0].Host || g[1].Host || result.Methods[0].Clients != 1 || result.Sessions[0].Entities != 3 {
		t.Errorf("groups %+v", g)
	}
}

func TestAMatchThatCannotBePlayedIsAnError(t *testing.T) {
	if _, err := Simulate(t.Context(), threeBots(t, impair.Settings{Loss: 1}, "lerp")); !errors.Is(err, ErrUnplayable) {
		t.Errorf("on a dead link: %v", err)
	}
	if _, err := Simulate(t.Context(), threeBots(t, roughLink, "lerp"), Fault{Node: "dave"}); err == nil {
		t.Error("a fault was planted at nobody")
	}
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Simulate(ended, threeBots(t, roughLink, "lerp")); !errors.Is(err, context.Canceled) {
		t.Errorf("when interrupted: %v", err)
	}
}

// BenchmarkMatch plays and analyses a minute of three players with six methods.
// Run it with -cpu 1.
func BenchmarkMatch(b *testing.B) {
	m := threeBots(b, impair.Settings{Delay: 40 * time.Millisecond, Jitter: 10 * time.Millisecond, Loss: 0.01}, "newest,lerp,buffered,reckon,kalman-scalar,kalman")
	m.Duration = time.Minute
	for b.Loop() {
		simulated(b, m, analyze.Options{Workers: 1})
	}
	b.ReportMetric(float64(b.N)*m.Duration.Seconds()/b.Elapsed().Seconds(), "×real-time")
}
