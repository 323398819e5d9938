package analyze_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/disparity/disparity/analyze"
	"github.com/disparity/disparity/logformat"
)

// behind is a client that is 1 m behind a server on line(5).
func behind(seconds float64) *node { return viewer("a", seconds, line(5).late(0.2)) }

func TestChoiceOfJoin(t *testing.T) {
	for name, c := range map[string]struct {
		server, client *node
		force, want    analyze.Join
		warning        string
	}{
		"synced":              {server(9, line(5)), behind(9).skewed(50, 0), "", "time", ""},
		"synced, no ticks":    {server(9, line(5)).edit(noTick), behind(9).edit(noTick), "", "time", ""},
		"client not synced":   {server(9, line(5)), behind(9).unsynced(50), "", "tick", "joined by tick, as its log has no sync records"},
		"server not synced":   {server(9, line(5)).unsynced(9), behind(9), "", "tick", "the server's log has no sync records"},
		"ticks alone":         {server(9, line(5)).edit(noTime), behind(9).edit(noTime), "", "tick", "neither log has times"},
		"server ticks alone":  {server(9, line(5)).edit(noTime), behind(9), "", "tick", "the server's log has no times"},
		"client ticks alone":  {server(9, line(5)), behind(9).edit(noTime), "", "tick", "its log has no times"},
		"one clock":           {server(9, line(5)).unsynced(9), behind(9).unsynced(9).edit(noTick), "", "raw", "assumes that its clock is the server's"},
		"forced tick":         {server(9, line(5)), behind(9).skewed(50, 0), "tick", "tick", ""},
		"server keeps time":   {server(9, line(5)).unsynced(epoch / 1e6), behind(9).skewed(50, 0), "time", "time", "assumes that the clock without them"},
		"ticks of a snapshot": {server(9, line(5)), behind(9).edit(func(r *logformat.Record) { r.Tick -= 8 }), "", "time", "they run 125 ms behind"},
	} {
		t.Run(name, func(t *testing.T) {
			r := runWith(t, analyze.Options{Join: c.force}, c.server, c.client)
			near(t, "mean", r.Groups[0].Mean, 1, 1e-6)
			near(t, "lag", r.Groups[0].LagMillis, 200, 1e-3)
			if r.Groups[0].Join != c.want {
				t.Errorf("joined by %s", r.Groups[0].Join)
			}
			if c.warning == "" {
				quiet(t, r)
			} else {
				says(t, r.Warnings, "a: ", c.warning)
			}
		})
	}
}

func TestTickJoinOfFasterFrames(t *testing.T) {
	r := run(t, server(12, wander), client("a").track("e", "m", 1, 11, 240, path(wander).late(0.1)).unsynced(3))
	g := r.Groups[0]
	// A whole tick stands for an instant that is about half a tick later on average.
	near(t, "lag", g.LagMillis, 100-500.0/64, 1)
	near(t, "snaps", g.SnapsPerMin, 0, 0)
	near(t, "freezes", g.FreezeShare, 0, 0)
	near(t, "frame rate", r.Sessions[0].Nodes[1].FrameRate, 240, 0.1)
	unknown(t, "clock bound", g.ClockBound)
}

func TestRepeatedTicksWithoutTimesAreFrames(t *testing.T) {
	flash := path(wander).plus(during(5.003, 5.006, 9))
	r := run(t, server(12, wander), client("a").track("e", "m", 1, 11, 240, flash).edit(noTime))
	if g := r.Groups[0]; g.Samples != 2401 || *g.Max < 8.9 || *g.FreezeShare != 0 || len(r.Warnings) != 1 {
		t.Errorf("%s, %q", encode(t, g), r.Warnings)
	}
}

func TestViewTickOfTheEpochBefore(t *testing.T) {
	c := counted(client("a").track("e", "m", 0, 20, tickRate, path(wander).late(0.1)), 0, 640, 0, true).edit(func(r *logformat.Record) {
		r.ViewTick = math.Mod(float64(r.TimeMicros)/1e6*tickRate+640-6.4, 640)
	})
	near(t, "view error", run(t, counted(server(19.9, wander), 0, 640, 0, true), c).Groups[0].ViewError, 0, 1e-3)
}

func TestTimesThatCannotBeRight(t *testing.T) {
	stray := server(9, line(5))
	stray.records[100].TimeMicros = -epoch
	r := run(t, stray, behind(9))
	near(t, "duration", &r.Sessions[0].DurationS, 9, 1e-6)
	near(t, "max", r.Groups[0].Max, 1, 1e-5)
	says(t, r.Warnings, "server: left out 1 frame")

	millis := func(r *logformat.Record) { r.TimeMicros, r.HasTick = r.TimeMicros/1000, false }
	says(t, run(t, server(9, wander).edit(millis), viewer("a", 9, wander).edit(millis)).Warnings, "a: ", "frames a second", "microseconds")
	says(t, run(t, newNode("server", logformat.RoleServer).track("e", "", 0, 9, 0.5, wander), behind(9)).Warnings, "server: ", "over 1 s apart")
}

func TestTickJoinIgnoresWhenEntitiesAreStamped(t *testing.T) {
	s := server(9, line(5)).track("f", "", 0, 9, tickRate, line(7)).edit(func(r *logformat.Record) {
		if r.Entity == "f" {
			r.TimeMicros += 3000
		}
	})
	c := client("a").track("f", "m", 1, 8, tickRate, line(7)).unsynced(4)
	near(t, "max", run(t, s, c).Groups[0].Max, 0, 1e-9)
}

func TestFrameCounterIsNoticed(t *testing.T) {
	c := client("a").track("e", "m", 1, 9, 144, line(5)).unsynced(0).edit(func(r *logformat.Record) { r.Tick = r.TimeMicros * 144 / 1e6 })
	says(t, run(t, server(30, line(5)), c).Unsound, "frame count", "144")
}

func TestUnknownTickRate(t *testing.T) {
	s, c := server(9, line(5)).edit(noTime), behind(9).edit(noTime)
	s.header.TickRate, c.header.TickRate = 0, 0
	r := run(t, s, c)
	near(t, "mean", r.Groups[0].Mean, 1, 1e-6)
	unknown(t, "lag", r.Groups[0].LagMillis)
	says(t, r.Warnings, "--tick-rate")
	near(t, "lag", runWith(t, analyze.Options{TickRate: 64}, s, c).Groups[0].LagMillis, 200, 1e-3)
}

// counted makes a node's counter start at first, start again at a tick, and wrap.
func counted(n *node, first, restart int64, bits int, announce bool) *node {
	n.edit(func(r *logformat.Record) {
		if r.Tick += first; restart > 0 && r.Tick >= first+restart {
			r.Tick -= first + restart
		}
		if r.HasViewTick = true; bits > 0 {
			r.Tick %= 1 << bits
		}
		r.ViewTick = float64(r.Tick)
	})
	if announce {
		n.header.TickBits = bits
		if restart > 0 && n.records[0].TimeMicros < restart*1e6/tickRate {
			n.at(float64(restart)/tickRate-0.001, logformat.Record{Type: logformat.Epoch})
		}
	}
	return n
}

func TestWrappedAndRestartedTicks(t *testing.T) {
	for name, c := range map[string]struct {
		first, restart int64
		bits           int
		announce       bool
		clientFrom     float64
	}{
		"16 bits":                   {65000, 0, 16, true, 1},
		"16 bits, undeclared":       {65000, 0, 16, false, 1},
		"16 bits, joined after":     {65300, 0, 16, true, 6},
		"8 bits":                    {0, 0, 8, true, 1},
		"8 bits, joined laps after": {0, 0, 8, true, 9},
		"8 bits, undeclared":        {0, 0, 8, false, 9},
		"10 bits, undeclared":       {700, 0, 10, false, 1},
		"restart":                   {0, 640, 0, true, 1},
		"restart, unannounced":      {5000, 640, 0, false, 1},
		"restart, soon":             {0, 100, 0, false, 1},
		"restart, joined after":     {0, 640, 0, true, 11},
		"restart of 16 bits":        {50000, 640, 16, true, 1},
	} {
		for _, variant := range []string{"synced", "unsynced", "untimed", "forced"} {
			t.Run(name+"/"+variant, func(t *testing.T) {
				s := counted(server(20, wander), c.first, c.restart, c.bits, c.announce)
				v := counted(client("a").track("e", "m", c.clientFrom, 20, tickRate, path(wander).plus(during(0, 99, 0.25))), c.first, c.restart, c.bits, c.announce)
				options := analyze.Options{SkipModels: true}
				switch variant {
				case "unsynced":
					v.unsynced(77)
				case "untimed":
					s.edit(noTime)
					v.edit(noTime)
				case "forced":
					options.Join = analyze.JoinTick
				}
				r := runWith(t, options, s, v)
				g := r.Groups[0]
				near(t, "max", g.Max, 0.25, 1e-9)
				near(t, "view error", g.ViewError, 0.25, 1e-9)
				near(t, "coverage", &g.Coverage, 1, 0)
				if variant == "synced" {
					quiet(t, r)
				}
			})
		}
	}
}

// figures returns what must not depend on how a log was written.
func figures(t *testing.T, r *analyze.Result) string {
	t.Helper()
	return encode(t, []any{r.Groups, r.Methods, r.Episodes, r.Models, r.Verdicts, r.Pairs, r.Breakdowns})
}

func TestOrderOfLinesDoesNotMatter(t *testing.T) {
	for _, variant := range []string{"timed", "untimed"} {
		s, c := server(20, wander).track("f", "", 0, 20, tickRate, strafe(1)), viewer("a", 20, path(wander).late(0.1)).track("f", "m", 1, 20, tickRate, strafe(1).held(0.1))
		for _, n := range []*node{s, c} {
			if counted(n, 65000, 0, 16, true); variant == "untimed" {
				n.edit(noTime)
			}
		}
		want := figures(t, run(t, s, c))
		random := rand.New(rand.NewPCG(1, 2))
		for name, reorder := range map[string]func([]logformat.Record){
			"slightly unordered": func(lines []logformat.Record) {
				for chunk := range slices.Chunk(lines, 9) {
					random.Shuffle(len(chunk), func(i, j int) { chunk[i], chunk[j] = chunk[j], chunk[i] })
				}
			},
			"by entity": func(lines []logformat.Record) {
				slices.SortStableFunc(lines, func(a, b logformat.Record) int { return int(a.Entity[0]) - int(b.Entity[0]) })
			},
		} {
			t.Run(variant+"/"+name, func(t *testing.T) {
				var logs []*analyze.Log
				for _, n := range []*node{s, c} {
					lines := n.lines()
					reorder(lines)
					logs = append(logs, logOf(t, n.header, lines))
				}
				r, err := analyze.Logs(t.Context(), logs, analyze.Options{})
				if err != nil {
					t.Fatal(err)
				}
				if got := figures(t, r); got != want {
					t.Errorf("got  %.900s\nwant %.900s", got, want)
				}
			})
		}
	}
}

func TestRollbackKeepsTheLastWord(t *testing.T) {
	s := server(9, line(5).plus(during(4, 4.04, 3)))
	for tick := range 3 {
		position := line(5)(4 + float64(tick)/tickRate)
		s.at(4.04, logformat.Record{Entity: "e", X: position[0], Y: position[1], Z: position[2]})
		s.records[len(s.records)-1].Tick = 256 + int64(tick)
	}
	r := run(t, s, behind(9).track("e", "m", 2, 2, 1, line(5).late(0.2)))
	near(t, "max", r.Groups[0].Max, 1, 1e-6)
	says(t, r.Warnings, "server: 3 samples", "rollback")
	if r.Groups[0].Samples != 8*64+1 {
		t.Errorf("%d samples", r.Groups[0].Samples)
	}
}

func TestTicksThatCatchUpAtOneInstantAreKept(t *testing.T) {
	s := server(9, line(5)).edit(func(r *logformat.Record) {
		if r.Tick > 256 && r.Tick < 288 {
			r.TimeMicros = 4_500_000
		}
	})
	c := behind(9).edit(func(r *logformat.Record) { r.HasViewTick, r.ViewTick = true, float64(r.Tick)-12.8 })
	r := run(t, s, c)
	quiet(t, r)
	near(t, "view error", r.Groups[0].ViewError, 0, 1e-5)
	if len(r.Notes) > 1 {
		t.Errorf("notes: %q", r.Notes)
	}
}

func TestClockThatSteps(t *testing.T) {
	for _, step := range []float64{0.03, -0.03, 0.4, -0.4, 3600, -3600} {
		stepping := func(micros int64) int64 { return 5e9 + micros + int64(during(10.2, 99, step*1e6)(float64(micros)/1e6)) }
		for who, nodes := range map[string][]*node{
			"a":      {server(20, wander), viewer("a", 20, wander).clocked(stepping)},
			"server": {server(20, wander).clocked(stepping), viewer("a", 20, wander)},
		} {
			r := run(t, nodes...)
			near(t, "max", r.Groups[0].Max, 0, 1e-6)
			near(t, "coverage", &r.Groups[0].Coverage, 1, 0)
			if says(t, r.Warnings, who+": its clock stepped"); len(r.Warnings) != 1 || t.Failed() {
				t.Fatalf("step of %g s on %s: %q", step, who, r.Warnings)
			}
		}
	}
}

// runSynced analyses a server and a client on wander, whose sync records change edits.
func runSynced(t *testing.T, change func(who string, seconds float64, r *logformat.Record)) *analyze.Result {
	t.Helper()
	var logs []*analyze.Log
	for _, n := range []*node{server(60, wander).skewed(10, 0), viewer("a", 60, wander).skewed(-7000, 100)} {
		lines := n.lines()
		for i := range lines {
			if r := &lines[i]; r.Type == logformat.Sync {
				change(n.header.Node, float64(r.TimeMicros+r.OffsetMicros-epoch)/1e6, r)
			}
		}
		logs = append(logs, logOf(t, n.header, lines))
	}
	r, err := analyze.Logs(t.Context(), logs, analyze.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestSlowExchangesDoNotSwayTheClock(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	r := runSynced(t, func(_ string, seconds float64, r *logformat.Record) {
		out, back := random.ExpFloat64()*100, random.ExpFloat64()*100
		if seconds == 0 || random.Float64() < 0.6 {
			out += 40_000 * random.Float64()
		}
		r.RTTMicros, r.OffsetMicros = r.RTTMicros+int64(out+back), r.OffsetMicros+int64(out-back)/2
		if seconds == 30 {
			r.RTTMicros, r.OffsetMicros = 300, r.OffsetMicros+5e6 // and one that lies
		}
	})
	quiet(t, r)
	near(t, "offset", r.Clocks[1].OffsetMicros, epoch+7000e6, 150)
	near(t, "drift", r.Clocks[1].DriftPPM, 100, 2)
	near(t, "lag", r.Groups[0].LagMillis, 0, 0.05)
	says(t, r.Notes, "ignored 1 sync record")
}

func TestScatterBeyondTheRoundTripIsNoStep(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	r := runSynced(t, func(_ string, _ float64, r *logformat.Record) { r.OffsetMicros += int64(1000 * random.NormFloat64()) })
	quiet(t, r)
	near(t, "lag", r.Groups[0].LagMillis, 0, 0.4)
}

func TestStepOfTheTimeSourceIsTakenOut(t *testing.T) {
	for _, step := range []float64{2e6, -2e6} {
		r := runSynced(t, func(who string, seconds float64, r *logformat.Record) {
			r.OffsetMicros += int64(during(20+float64(len(who))/6, 99, step)(seconds))
		})
		near(t, "max", r.Groups[0].Max, 0, 1e-4)
		near(t, "coverage", &r.Groups[0].Coverage, 1, 0.001)
		near(t, "duration", &r.Sessions[0].DurationS, 60, 1e-4)
		says(t, r.Notes, "time source stepped")
	}
}

func TestStepOfUnknownMomentIsNotGuessed(t *testing.T) {
	r := runSynced(t, func(who string, seconds float64, r *logformat.Record) {
		if who == "a" && seconds > 20 {
			r.OffsetMicros += 50_000
		}
	})
	if g := r.Groups[0]; math.Abs(float64(g.Logged-g.Samples-32)) > 4 {
		t.Errorf("%d samples were left out, want those between two exchanges", g.Logged-g.Samples)
	}
	says(t, r.Warnings, "a: its clock stepped")
}

func TestDoubtfulClocksAreReported(t *testing.T) {
	r := runSynced(t, func(who string, _ float64, r *logformat.Record) { r.Source, r.RTTMicros = "ntp-"+who, 80_000 })
	says(t, r.Warnings, "server, a: ", "within 40 ms")
	says(t, r.Warnings, "time sources differ", "ntp-a", "ntp-server")
	near(t, "bound", r.Groups[0].ClockBoundMicros, 80_000, 0)
}
