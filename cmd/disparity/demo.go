package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/disparity/disparity/analyze"
	"github.com/disparity/disparity/cmd/internal/command"
	"github.com/disparity/disparity/cmd/internal/game"
	"github.com/disparity/disparity/cmd/internal/game/client"
	"github.com/disparity/disparity/cmd/internal/game/live"
	"github.com/disparity/disparity/cmd/internal/lab"
	"github.com/disparity/disparity/cmd/internal/linkflags"
	"github.com/disparity/disparity/cmd/internal/netcode"
	"github.com/disparity/disparity/proxy/impair"
	"github.com/disparity/disparity/proxy/scenario"
)

// demoPresets are the three bots' links: near, far, and unsteady.
var demoPresets = []string{"fibre", "transatlantic", "wifi-bad"}

const shortestDemo = time.Second

type demo struct {
	match   lab.Match
	methods string
	output  output
}

func demoCommand() *cli.Command {
	d := &demo{match: lab.Match{Duration: 10 * time.Second, Settings: game.Defaults(), PacketLog: true}}
	m := &d.match
	flags := []cli.Flag{
		&cli.StringFlag{Name: "out", Value: "logs", Destination: &m.Dir, Usage: "write the logs and the report to `DIR`"},
		command.Duration(&m.Duration, "duration", "play for `DURATION`"),
		&cli.StringFlag{
			Name: "methods", Value: client.DefaultMethods, Destination: &d.methods,
			Usage: "the `METHODS` that each bot runs, or all; `refgame methods` lists them",
		},
		command.Func("movement", string(m.Settings.Movement), "how the bots move: `STYLE` is strafe, car, patrol, stop-go, idle or mixed",
			func(text string) error { return errors.Unwrap(m.Settings.Set("movement", text)) }),
		command.Seed(&m.Seed, "repeat the movement and the network of the run with seed `N` (default: a new one)"),
	}
	return &cli.Command{
		Name:  "demo",
		Usage: "play a match on this machine, through the proxy, and analyse it",
		Description: "Runs a time source, the reference server, the proxy and three bots on loopback UDP.\n" +
			"The bots' links are the presets " + strings.Join(demoPresets, ", ") + ", or all the one that the network flags give.\n\n" +
			"   disparity demo\n" +
			"   disparity demo --delay 100ms --loss 2% --methods buffered,buffered:buffer=50ms,kalman",
		Flags:  append(append(flags, d.output.flags()...), linkflags.BriefFlags()...),
		Action: d.run,
	}
}

func (d *demo) run(c *cli.Context) error {
	if err := d.plan(c); err != nil {
		return err
	}
	m := &d.match
	fmt.Fprintf(c.App.ErrWriter, "Playing %v over UDP on loopback (seed %d):\n", m.Duration, m.Seed)
	for _, p := range m.Players {
		up, down := p.Link.Up.Delay, p.Link.Down.Delay
		fmt.Fprintf(c.App.ErrWriter, "  %-5s on %s (base round trip %v)\n", p.Name, p.Labels["link"], up+down)
	}
	record, err := d.play(c)
	if err != nil {
		return cmp.Or(c.Err(), err) // an early interrupt is not the link's fault
	}
	fmt.Fprintf(c.App.ErrWriter, "Logs: %s\n\n", filepath.Join(m.Dir, m.Session+"-*.jsonl"))

	d.output.html = cmp.Or(d.output.html, filepath.Join(m.Dir, m.Session+".html"))
	var options analyze.Options
	d.output.prepare(&options)
	// After an interrupt, what was played is still worth a look.
	result, err := record.Analyze(context.WithoutCancel(c.Context), options)
	if err != nil {
		return err
	}
	result.Warnings = append(result.Warnings, record.Warnings...)
	return d.output.write(c, result)
}

// plan completes the match from the flags.
func (d *demo) plan(c *cli.Context) error {
	m := &d.match
	switch {
	case m.Duration < shortestDemo:
		return fmt.Errorf("--duration %v is too short for the bots to join and move: give at least %v", m.Duration, shortestDemo)
	case m.Dir == "":
		return errors.New("--out needs a folder, as in --out logs")
	}
	methods, err := netcode.ParseList(d.methods)
	if err != nil {
		return fmt.Errorf("--methods: %w", err)
	}
	links, err := demoLinks(c)
	if err != nil {
		return err
	}

	m.Players = lab.Bots(len(demoPresets), impair.Link{}, methods)
	var names []string
	for _, link := range links {
		names = append(names, scenario.Describe(link))
	}
	for i := range m.Players {
		m.Players[i].Link = links[i%len(links)]
		m.Players[i].Labels = map[string]string{"link": names[i%len(links)]}
	}
	m.Labels = map[string]string{"network": strings.Join(names, "+"), "movement": string(m.Settings.Movement)}
	m.Session = live.NewSession()
	if !c.IsSet("seed") {
		m.Seed = rand.Uint64N(1e6) // runs that are pooled must not repeat each other
	}
	return nil
}

// demoLinks returns the one link that the flags give, or else one for each bot.
func demoLinks(c *cli.Context) ([]impair.Link, error) {
	if link, given, err := linkflags.Link(c); given || err != nil {
		return []impair.Link{link}, err
	}
	var links []impair.Link
	for _, name := range demoPresets {
		link, err := scenario.ParseLink(map[string]string{"preset": name})
		if err != nil {
			return nil, err
		}
		links = append(links, link)
	}
	return links, nil
}

// play plays the match, with a progress bar.
func (d *demo) play(c *cli.Context) (*lab.Record, error) {
	var (
		record *lab.Record
		err    error
	)
	done := make(chan struct{})
	go func() {
		defer close(done)
		record, err = lab.Play(c.Context, d.match)
	}()

	progress, start := command.NewProgress(c.App.ErrWriter, "playing"), time.Now()
	defer progress.Clear()
	for redraw := time.Tick(100 * time.Millisecond); ; {
		select {
		case <-done:
			return record, err
		case <-redraw:
			progress.Update(float64(time.Since(start)) / float64(d.match.Duration))
		}
	}
}
