package main

import (
	"fmt"
	"io"
	"net/netip"
	"strconv"
	"strings"
	"time"

	"github.com/disparity/disparity/proxy"
	"github.com/disparity/disparity/proxy/control"
	"github.com/disparity/disparity/proxy/impair"
	"github.com/disparity/disparity/proxy/scenario"
)

func printBanner(w io.Writer, o *runOptions, config proxy.Config, p *proxy.Proxy, api *control.Server) {
	var b strings.Builder
	for i, route := range config.Routes {
		fmt.Fprintf(&b, "Point the game's client at %s; lagproxy forwards to the server at %s.\n", reachedAt(p.Addr(i)), route.Target)
	}
	const mostListed = 20
	for _, client := range config.Clients[:min(len(config.Clients), mostListed)] {
		describeLink(&b, client.Name, client.Link, client.Timeline)
	}
	if more := len(config.Clients) - mostListed; more > 0 {
		fmt.Fprintf(&b, "... and %d more named clients.\n", more)
	}
	if len(config.Clients) > 0 {
		describeLink(&b, "Other clients", config.Link, config.Timeline)
	} else {
		describeLink(&b, "Network", config.Link, config.Timeline)
	}
	if api != nil {
		fmt.Fprintf(&b, "Control API: http://%v\n", api.Addr())
	}
	if o.ntp != "" {
		fmt.Fprintf(&b, "Packet log: %s, synced with %s\n", o.log, o.ntp)
	} else if o.log != "" {
		fmt.Fprintf(&b, "Packet log: %s, not synced: to line it up with the game's logs, give --ntp\n", o.log)
	}
	fmt.Fprintf(&b, "Seed %d. Ctrl-C stops and prints a summary.\n", config.Seed)
	fmt.Fprint(w, b.String())
}

func reachedAt(addr netip.AddrPort) string {
	if addr.Addr().IsUnspecified() {
		return fmt.Sprintf("port %d of any of this machine's addresses", addr.Port())
	}
	return addr.String()
}

func describeLink(w io.Writer, whose string, link impair.Link, timeline impair.Timeline) {
	fmt.Fprintf(w, "%s: %s", whose, scenario.Describe(link))
	if steps := len(timeline.Steps); steps > 0 {
		fmt.Fprintf(w, ", then a timeline of %s", plural(int64(steps), "step"))
		if timeline.Loop > 0 {
			fmt.Fprintf(w, " every %v", timeline.Loop)
		}
	}
	up, down := link.Up.Delay, link.Down.Delay
	delays := fmt.Sprintf("%s in each direction", inMilliseconds(up))
	if up != down {
		delays = fmt.Sprintf("%s up and %s down", inMilliseconds(up), inMilliseconds(down))
	}
	fmt.Fprintf(w, "\n  adds %s, so the round trip grows by %s", delays, inMilliseconds(up+down))
	if tail := meanTail(link.Up) + meanTail(link.Down); tail > 0 {
		fmt.Fprintf(w, ", and by %s more on average from jitter", inMilliseconds(tail))
	}
	fmt.Fprintln(w)
}

func meanTail(s impair.Settings) time.Duration {
	if s.JitterShape == impair.Pareto || s.JitterShape == impair.Exponential {
		return s.Jitter
	}
	return 0
}

func inMilliseconds(d time.Duration) string {
	return strconv.FormatFloat(float64(d)/float64(time.Millisecond), 'f', -1, 64) + " ms"
}

func plural(n int64, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}
