// Package incident finds the moments at which a node or a link fell behind, and
// blames spikes of disparity on them.
package incident

import (
	"math"
	"slices"
	"sort"

	"github.com/disparity/disparity/analyze/internal/align"
	"github.com/disparity/disparity/analyze/internal/session"
	"github.com/disparity/disparity/logformat"
)

// leastExcess is the least delay beyond the usual, in seconds, that is an incident.
const leastExcess = 0.03

// An Incident is a span in which something was later than usual.
type Incident struct {
	Start, End float64
	Excess     float64 // the most that it was late by
	Lost       int     // packets dropped
}

// A record is the incidents that one kind of evidence shows, in order and apart.
type record struct {
	incidents []Incident
	kept      bool    // the logs hold this kind of evidence
	usual     float64 // the usual delay
}

// add notes an incident that starts no earlier than the last.
func (r *record) add(in Incident) {
	if n := len(r.incidents); n > 0 && in.Start <= r.incidents[n-1].End {
		last := &r.incidents[n-1]
		last.End, last.Excess, last.Lost = max(last.End, in.End), max(last.Excess, in.Excess), last.Lost+in.Lost
		return
	}
	r.incidents = append(r.incidents, in)
}

// worst returns the greatest incident that touches a span.
func (r *record) worst(from, to float64) (worst Incident) {
	first := sort.Search(len(r.incidents), func(i int) bool { return r.incidents[i].End >= from })
	for _, in := range r.incidents[first:] {
		if in.Start > to {
			break
		}
		if in.Excess > worst.Excess {
			worst = in
		}
	}
	return worst
}

type clientRecords struct{ hitches, down, up, snapshots, inputs record }

// A History is all the incidents of one session.
type History struct {
	session *session.Session
	hitches record // the server's
	clients map[*session.Member]*clientRecords
}

// Find reads a session's logs for incidents.
func Find(s *session.Session) *History {
	h := &History{session: s, hitches: hitches(s.Base), clients: map[*session.Member]*clientRecords{}}
	for _, client := range s.Clients {
		h.clients[client] = &clientRecords{hitches: hitches(client.Base), snapshots: staleSnapshots(client), inputs: lateInputs(client)}
	}
	for _, flow := range s.Flows {
		if records := h.clients[flow.Member]; records != nil && flow.Dir == logformat.Up {
			records.up = outages(flow.Packets)
		} else if records != nil {
			records.down = outages(flow.Packets)
		}
	}
	return h
}

// typical returns about the value at a share of the way up, from an even choice among values.
func typical(values []float64, share float64) float64 {
	const most = 509 // a prime, so that the stride seldom falls in step with anything
	chosen := make([]float64, min(len(values), most))
	for i := range chosen {
		chosen[i] = values[i*len(values)/len(chosen)]
	}
	slices.Sort(chosen)
	return chosen[int(share*float64(len(chosen)-1))]
}

// hitches finds the long gaps between a node's frames.
func hitches(base align.Timebase) (r record) {
	times := slices.DeleteFunc(slices.Clone(base.Frames()), math.IsNaN)
	slices.Sort(times)
	if times = slices.Compact(times); len(times) < 2 {
		return r
	}
	gaps := make([]float64, len(times)-1)
	for i := range gaps {
		gaps[i] = times[i+1] - times[i]
	}
	r.kept, r.usual = true, typical(gaps, 0.75)
	for i, gap := range gaps {
		if gap-r.usual > max(1.5*r.usual, leastExcess) {
			r.add(Incident{Start: times[i], End: times[i+1], Excess: gap - r.usual})
		}
	}
	return r
}

// outages finds where packets took unusually long. A dropped packet's news
// arrives with the next one that gets through.
func outages(packets []session.Packet) (r record) {
	if len(packets) == 0 {
		return r
	}
	waits := make([]float64, len(packets))
	arrival := math.Inf(1)
	for i, p := range slices.Backward(packets) {
		if p.Delay >= 0 {
			arrival = min(arrival, p.T+float64(p.Delay))
		}
		if waits[i] = arrival - p.T; math.IsInf(arrival, 1) {
			waits[i] = packets[len(packets)-1].T - p.T
		}
	}
	r.kept, r.usual = true, typical(waits, 0.4)
	for i, p := range packets {
		if excess := waits[i] - r.usual; excess > leastExcess {
			in := Incident{Start: p.T, End: p.T + excess, Excess: excess}
			if p.Delay < 0 {
				in.Lost = 1
			}
			r.add(in)
		}
	}
	return r
}

// staleSnapshots finds where a client's newest state grew unusually old.
func staleSnapshots(client *session.Member) (r record) {
	type snapshot struct{ sent, arrived float64 }
	base, axis := client.Base, client.Session.Axis
	lines := axis.Ticks.Inverse()
	var fresh []snapshot
	for _, s := range client.Snapshots {
		arrived := base.At(s.Stamp)
		sent := arrived
		if axis.HasTicks() {
			sent = base.AtLine(axis.LineNear(float64(s.OfTick), lines.At(arrived)))
		}
		if n := len(fresh); !math.IsNaN(sent+arrived) && (n == 0 || sent > fresh[n-1].sent && arrived >= fresh[n-1].arrived) {
			fresh = append(fresh, snapshot{sent, arrived})
		}
	}
	if len(fresh) < 4 {
		return r
	}
	intervals, delays := make([]float64, len(fresh)-1), make([]float64, len(fresh)-1)
	for i := range intervals {
		intervals[i], delays[i] = fresh[i+1].sent-fresh[i].sent, fresh[i+1].arrived-fresh[i+1].sent
	}
	interval := typical(intervals, 0.5)
	// A server that sends only when something changes leaves gaps that are no loss.
	regular := typical(intervals, 0.75) < 2.5*typical(intervals, 0.1)
	r.kept, r.usual = true, typical(delays, 0.4)
	for i, delay := range delays {
		excess := delay - r.usual
		if regular {
			excess += intervals[i] - interval
		}
		if end := fresh[i+1].arrived; excess > leastExcess {
			r.add(Incident{Start: max(end-excess, fresh[i].arrived), End: end, Excess: excess})
		}
	}
	return r
}
