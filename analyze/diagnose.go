package analyze

import (
	"fmt"
	"slices"

	"github.com/disparity/disparity/analyze/internal/session"
	"github.com/disparity/disparity/analyze/internal/track"
)

// lowCoverage is the share of joined samples under which a client earns a warning.
const lowCoverage = 0.8

// fastestFrames is the most frames a second that are believed.
const fastestFrames = 5000

// checkClients warns of what the measuring showed, and fails if nothing was joined.
func (a *analysis) checkClients() error {
	if !slices.ContainsFunc(a.clients, func(c *client) bool { return c.samples > 0 }) {
		return fmt.Errorf("%w: %s", ErrNothingJoined, a.whyNothing())
	}
	for _, s := range a.sessions {
		if len(s.Clients) == 0 {
			a.remarks.Warnings.Add(s.Name, "this session has no client's log")
		} else if s.Pace == 0 && !s.Sparse {
			a.remarks.Warnings.Add(s.Subject(s.Server.Header.Node), "nothing moves in its log, so the figures say little about the netcode")
		}
	}
	for _, c := range a.clients {
		c.Check(&a.remarks)
		if c.Problem == "" {
			a.checkRepeats(c)
			a.checkTracks(c)
			// Each of these faults also looks like the next.
			if !a.checkAxes(c) && !a.checkIDs(c) {
				a.checkLags(c)
			}
		}
	}
	return nil
}

// firstOf returns a remark to go after an error, as it is not shown otherwise and may be the cause.
func firstOf(remarks *session.List) string {
	if lines := remarks.Lines(); len(lines) > 0 {
		return " (" + lines[0] + ")"
	}
	return ""
}

func (a *analysis) whyNothing() string {
	longest, clients := 0.0, 0
	for _, s := range a.sessions {
		longest, clients = max(longest, s.Axis.Duration), clients+len(s.Clients)
	}
	if clients == 0 {
		return "there is no client's log for " + a.sessions[0].Server.Name() + "; add at least one" + firstOf(&a.remarks.Warnings)
	}
	for _, c := range a.clients {
		if c.Problem != "" && c.Samples > 0 {
			return c.Node.Name() + ": " + c.Problem + firstOf(&a.remarks.Warnings)
		} else if c.Problem != "" { // which already says what was skipped
			return c.Node.Name() + ": " + c.Problem
		}
	}
	switch {
	case a.from > longest:
		return fmt.Sprintf("--from %v is after the end: the server's log lasts %s", a.From, session.Seconds(longest))
	case !slices.ContainsFunc(a.clients, func(c *client) bool { return c.logged > 0 }):
		return "no sample passes all the filters together"
	}
	return "no client's sample falls where the server's log has the same entity; check that the server logs each at least once a second, and that t_us is in microseconds"
}

// checkRepeats reports samples that share an instant. A few are rollbacks, and many have another cause.
func (a *analysis) checkRepeats(c *client) {
	var replaced int
	var rewound, spread, coarse bool
	for _, g := range c.groups {
		for _, t := range g.tracks {
			replaced, rewound = replaced+t.Replaced, rewound || t.Rewound
			spread, coarse = spread || t.Spread, coarse || t.Coarse
		}
	}
	if coarse {
		a.remarks.Warnings.Add(c.Subject(), "its clock is coarser than its frames, so only the first frame of each instant counts, and the lag may be a frame too small; log a finer clock")
	}
	if replaced > c.logged/4 {
		a.remarks.Warnings.Add(c.Subject(), "%d%% of its samples share their instant with a later one, which counts instead; "+
			"two methods or nodes may be logged as one, or its clock be coarser than its frames", 100*replaced/(replaced+c.logged))
		replaced = 0
	}
	session.CheckOrder(c.Subject(), replaced, rewound, &a.remarks)
	if spread {
		a.remarks.Notes.Add(c.Subject(), "samples that share a tick were taken for frames; if they come from several methods, log each one's method")
	}
}

func (a *analysis) checkTracks(c *client) {
	var matched int
	for _, g := range c.groups {
		for _, t := range g.tracks {
			if t.Truth != nil {
				matched += t.Logged
			}
		}
	}
	if c.frameTime < 1.0/fastestFrames {
		a.remarks.Warnings.Add(c.Subject(), "by its times it draws %.0f frames a second, so lag and rates are probably wrong; check that t_us is in microseconds", 1/c.frameTime)
	}
	if float64(c.samples) < lowCoverage*float64(matched) {
		a.remarks.Warnings.Add(c.Subject(), "only %d%% of its samples could be joined; the rest fall outside the server's log, or in its gaps", 100*c.samples/matched)
	}
}

func (a *analysis) checkLags(c *client) {
	var beyond []string
	for _, g := range c.groups {
		for _, t := range g.tracks {
			if t.Beyond {
				beyond = append(beyond, t.Truth.Entity)
			}
		}
	}
	slices.Sort(beyond)
	beyond = slices.Compact(beyond)
	if len(beyond) > 0 {
		a.remarks.Warnings.Add(c.Subject(), "it shows %s over %g s from the server's time, so the lag is unknown; check its clock or ticks", session.Some(beyond), track.MaxLag)
	}
}

// checkIDs looks for tracks that follow another entity than the one whose id they have.
func (a *analysis) checkIDs(c *client) (warned bool) {
	const mostTracks = 100
	var entities, pairs []string
	tried := map[string]bool{}
	for _, g := range c.groups {
		for _, t := range g.tracks {
			if t.Sightings == nil || tried[t.Track.Entity] || len(tried) == mostTracks {
				continue
			}
			if tried[t.Track.Entity] = true; entities == nil {
				entities = c.Session.Entities()
			}
			if i := slices.IndexFunc(entities, func(id string) bool { return c.Session.Truths[id].Within(t.Sightings, t.Left/4) }); i >= 0 && entities[i] != t.Truth.Entity {
				pairs = append(pairs, t.Track.Entity+"="+entities[i])
			}
		}
	}
	if len(pairs) > 0 {
		a.remarks.Distrust(c.Subject(), "some of its ids seem to mean other entities than the server's do (its=server's: %s); pair them up with --map CLIENT/ID=SERVER_ID", session.Some(pairs))
	}
	return len(pairs) > 0
}

func (a *analysis) checkAxes(c *client) (warned bool) {
	var axes track.Axes
	var sums track.Sums
	for _, g := range c.groups {
		axes.Add(&g.tally.Axes)
		for i := range g.tally.Cells {
			sums.Add(&g.tally.Cells[i].Sums, 1)
		}
	}
	if misfit := axes.Misfit(); misfit != "" {
		a.remarks.Distrust(c.Subject(), "%s, so its figures mean little; log the same axes and unit on every node", misfit)
		return true
	}
	if axis := axes.Missing(); axis != "" {
		a.remarks.Warnings.Add(c.Subject(), "its %s is always 0 and the server's is not, which adds to the disparity; log the same axes on every node", axis)
		return true
	}
	if offset, ok := axes.Offset(); ok && offset.Length() > 0.25*sums.Disparity/sums.Samples {
		// A small shift may be meant, or be the netcode's doing.
		remarks := &a.remarks.Notes
		if c.Session.Pace > 0 && offset.Length() > c.Session.Pace/4 {
			remarks = &a.remarks.Warnings
		}
		remarks.Add(c.Subject(), "it shows everything shifted by about (%.3g, %.3g, %.3g); check that it logs the same point of each entity as the server, from the same origin",
			offset.X, offset.Y, offset.Z)
	}
	return false
}
