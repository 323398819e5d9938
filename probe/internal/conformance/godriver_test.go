package conformance

import (
	"fmt"
	"math"
	"net"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/disparity/disparity/probe"
	"github.com/disparity/disparity/probe/clock"
	"github.com/disparity/disparity/probe/internal/rig"
)

// The Go probe's driver is this test binary, run again with a script.
func TestMain(m *testing.M) {
	if len(os.Args) == 3 && os.Args[1] == "play" {
		playInGo(os.Args[2])
		return
	}
	m.Run()
}

func goDriver(t *testing.T) player {
	rig.Slow(t)
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	return playerOf(self, "play")
}

func whole(text string) int64 {
	n, _ := strconv.ParseInt(text, 10, 64)
	return n
}

func startInGo(field []string) *probe.Probe {
	config := probe.Config{Path: field[1], Buffer: int(whole(field[4])), Header: header}
	if field[2] != "" {
		config.NTP = net.JoinHostPort(field[2], field[3])
	}
	p, err := probe.Start(config)
	if err != nil {
		fmt.Println(err)
		os.Exit(3)
	}
	return p
}

// clockDifference returns the probe's clock less the time of day, from readings that nothing came between.
func clockDifference() time.Duration {
	for {
		before, timeOfDay := clock.System().Now(), time.Duration(time.Now().UnixNano())
		if clock.System().Now()-before < 20*time.Microsecond {
			return before - timeOfDay
		}
	}
}

func playInGo(script string) {
	var (
		p      *probe.Probe
		path   string
		frame  probe.Frame
		origin time.Duration
	)
	fmt.Println(-1.5)
	text, _ := os.ReadFile(script)
	for line := range strings.Lines(string(text)) {
		switch field := strings.Split(strings.TrimSuffix(line, "\n"), "\t"); field[0] {
		case "start":
			p, path = startInGo(field), field[1]
		case "await":
			for log := []byte(nil); int64(strings.Count(string(log), `"sync"`)) < whole(field[1]); log, _ = os.ReadFile(path) {
				time.Sleep(20 * time.Millisecond)
			}
		case "origin":
			origin = time.Duration(whole(field[1]))*time.Microsecond + clockDifference().Truncate(time.Microsecond)
		case "frame":
			frame = p.At(origin + time.Duration(whole(field[1]))*time.Microsecond).Tick(whole(field[2]))
		case "sleep":
			time.Sleep(time.Duration(whole(field[1])) * time.Millisecond)
		case "crash":
			os.Exit(0)
		default:
			logInGo(frame, field)
		}
	}
	fmt.Println("dropped", p.Dropped())
	fmt.Println(map[bool]string{true: "complete", false: "incomplete"}[p.Close() == nil])
}

func logInGo(frame probe.Frame, field []string) {
	number := func(i int) float64 { return float64(whole(field[i])) / 64 }
	switch field[0] {
	case "position":
		frame.Position(probe.Position{Entity: field[1], X: number(2), Y: number(3), Z: number(4), Own: field[5] == "1",
			Method: field[6], ViewTick: number(7), HasViewTick: field[7] != ""})
	case "broken":
		frame.Position(probe.Position{Entity: field[1], X: math.NaN(), Y: math.Inf(1), Z: math.Inf(-1)})
	case "spawn":
		frame.Spawn(field[1])
	case "despawn":
		frame.Despawn(field[1])
	case "teleport":
		frame.Teleport(field[1])
	case "input":
		frame.Input(field[1], field[2])
	case "snapshot":
		frame.Snapshot(whole(field[1]))
	case "epoch":
		frame.Epoch()
	case "marker":
		frame.Marker(field[1])
	}
}
