package analyze

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"sort"

	"github.com/montanaflynn/stats"

	"github.com/disparity/disparity/analyze/internal/align"
	"github.com/disparity/disparity/analyze/internal/quantile"
	"github.com/disparity/disparity/analyze/internal/session"
	"github.com/disparity/disparity/analyze/internal/store"
)

// within reports whether an instant lies in the span that is analysed.
func (a *analysis) within(t float64) bool { return t >= a.from && t <= a.to }

// addEvents sums up corrections, shots, traffic, packets and markers.
func (a *analysis) addEvents(r *Result) {
	for _, s := range a.sessions {
		a.addTraffic(r, s, s.Server.Header.Node, s.Base)
		judged := indexRulings(s)
		for _, c := range a.clientsOf(s) {
			a.addCorrections(r, c)
			a.addHits(r, c, judged)
			a.addTraffic(r, s, c.Name, c.Base)
		}
		for _, flow := range a.flows(s) {
			r.Links = append(r.Links, link(s, flow))
		}
		for _, m := range s.MarkersBetween(a.from, a.to) {
			r.Markers = append(r.Markers, Marker{s.Name, m.Node, m.T, m.Text})
		}
	}
}

// corrections returns those of a client that the filters keep.
func (a *analysis) corrections(c *client) (kept []Correction) {
	base := c.Base
	for _, e := range c.Corrections {
		if at, entity := base.At(e.Stamp), c.ServerID(e.Entity); a.within(at) && c.methods.keeps(e.Text) && c.entities.keeps(entity) {
			kept = append(kept, Correction{c.Name, entity, e.Text, at, e.Value})
		}
	}
	return kept
}

func (a *analysis) addCorrections(r *Result, c *client) {
	byMethod := map[string]stats.Float64Data{}
	for _, e := range a.corrections(c) {
		byMethod[e.Method] = append(byMethod[e.Method], e.Distance)
	}
	seconds := 0.0
	for _, g := range c.groups {
		joined, _ := g.secondsAndSpeed()
		seconds = max(seconds, joined)
	}
	for _, method := range slices.Sorted(maps.Keys(byMethod)) {
		distances := byMethod[method]
		// These fail only on an empty list.
		mean, _ := distances.Mean()
		p95, _ := distances.Percentile(95)
		r.Corrections = append(r.Corrections, Corrections{
			Session: c.Session.Name, Client: c.Name, Method: method, Count: len(distances),
			PerMin: figure(60 * float64(len(distances)) / seconds), Mean: mean, P95: p95, Max: slices.Max(distances),
		})
	}
}

func (a *analysis) addTraffic(r *Result, s *session.Session, name string, base align.Timebase) {
	records := slices.DeleteFunc(slices.Clone(base.Node.Traffic), func(t store.Traffic) bool { return !a.within(base.At(t.Stamp)) })
	slices.SortStableFunc(records, func(p, q store.Traffic) int { return cmp.Compare(base.At(p.Stamp), base.At(q.Stamp)) })
	var since store.Stamp
	switch {
	case len(records) > 1:
		since, records = records[0].Stamp, records[1:] // When the first one began to count is not logged.
	case len(records) == 1 && len(base.Node.Traffic) == 1 && len(base.Node.Frames) > 0:
		since = base.Node.Frames[0]
	default:
		return
	}
	var sent, received float64
	for _, t := range records {
		sent, received = sent+float64(t.Sent), received+float64(t.Received)
	}
	if seconds := base.At(records[len(records)-1].Stamp) - base.At(since); seconds > 0 {
		r.Traffic = append(r.Traffic, Traffic{s.Name, name, string(base.Node.Header.Role), sent / seconds, received / seconds})
	}
}

// flows returns a session's packets, as far as the filters keep them.
func (a *analysis) flows(s *session.Session) (flows []session.Flow) {
	for _, flow := range s.Flows {
		if len(a.Clients) > 0 && !slices.ContainsFunc(a.Clients, func(pattern string) bool { return matches(pattern, flow.Client) }) {
			continue
		}
		packets := flow.Packets
		packets = packets[sort.Search(len(packets), func(i int) bool { return packets[i].T >= a.from }):]
		if flow.Packets = packets[:sort.Search(len(packets), func(i int) bool { return packets[i].T > a.to })]; len(flow.Packets) > 0 {
			flows = append(flows, flow)
		}
	}
	return flows
}

func link(s *session.Session, flow session.Flow) Link {
	delays, bytes := make(stats.Float64Data, 0, len(flow.Packets)), 0.0
	for _, p := range flow.Packets {
		if bytes += float64(p.Bytes); p.Delay >= 0 {
			delays = append(delays, math.Round(float64(p.Delay)*1e6)/1e3)
		}
	}
	n := len(flow.Packets)
	l := Link{Session: s.Name, Client: flow.Client, Dir: string(flow.Dir), Packets: n, Dropped: n - len(delays)}
	l.BytesPerS = figure(bytes * float64(n-1) / float64(n) / (flow.Packets[n-1].T - flow.Packets[0].T))
	if mean, err := delays.Mean(); err == nil {
		l.MeanDelayMillis = figure(mean)
		l.P95DelayMillis = figure(quantile.New([]quantile.Series{{Values: delays, Weight: 1}}).Exact(0.95)[0])
	}
	return l
}
