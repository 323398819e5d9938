package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/disparity/disparity/analyze"
	"github.com/disparity/disparity/analyze/internal/plain"
)

// overview says what was analysed, and how it was joined.
func (s *summary) overview() string {
	var seconds float64
	for _, rows := range groupBy(s.Groups, func(g analyze.Row) string { return g.Session }) {
		seconds += slices.MaxFunc(rows, func(a, b analyze.Row) int { return cmp.Compare(a.Seconds, b.Seconds) }).Seconds
	}
	clients := len(s.byClient(s.Groups))
	what := plain.Plural(len(s.Sessions), "session")
	if len(s.Sessions) == 1 {
		what = "Session " + s.Sessions[0].Name
	}
	if len(s.pools) == 1 && s.pools[0].name != "" {
		what += " (" + s.pools[0].name + ")"
	}
	return fmt.Sprintf("%s: %s, %s. %s", what, timeSpan(seconds), plain.Plural(clients, "client"), s.joining())
}

func timeSpan(seconds float64) string {
	if seconds < 120 || seconds > 1e9 {
		return plain.Quantity(&seconds, "s")
	}
	return (time.Duration(seconds+0.5) * time.Second).String()
}

func (s *summary) joining() string {
	var joined, logged int
	var joins []string
	var bound *float64
	for _, g := range s.Groups {
		joined, logged = joined+g.Samples, logged+g.Logged
		join := map[analyze.Join]string{analyze.JoinTime: "synced time", analyze.JoinTick: "tick", analyze.JoinRaw: "raw time"}[g.Join]
		if join != "" && !slices.Contains(joins, join) {
			joins = append(joins, join)
		}
		if g.ClockBoundMicros != nil && (bound == nil || *g.ClockBoundMicros > *bound) {
			bound = g.ClockBoundMicros
		}
	}
	if joined == 0 {
		return "No sample could be joined."
	}
	text := fmt.Sprintf("%s of %s joined by %s", plain.Percent(new(float64(joined)/float64(logged))),
		plain.Plural(logged, "sample"), strings.Join(joins, " or "))
	if bound != nil && *bound > 0 {
		text += ", with clocks good to " + clockBound(*bound)
	}
	return text + "."
}

// clockBound rounds up, as a bound must.
func clockBound(micros float64) string {
	if micros < 1000 {
		return whole(new(math.Ceil(micros))) + " µs"
	}
	return tenths(new(math.Ceil(micros/100)/10)) + " ms"
}

// mostPoolsInFindings keeps the findings to a few sentences.
const mostPoolsInFindings = 4

func (s *summary) findings() []string {
	var sentences []string
	for i, p := range s.pools[:min(len(s.pools), mostPoolsInFindings)] {
		for _, r := range p.views {
			parts := []string{s.closest(r), s.evidence(r)}
			if len(s.pools) == 1 {
				parts = append(parts, s.smoothness(r))
			}
			if i == 0 {
				parts = append(parts, s.prediction(r))
			}
			sentences = append(sentences, strings.Join(nonEmpty(parts...), " "))
		}
	}
	if more := len(s.pools) - mostPoolsInFindings; more > 0 {
		sentences = append(sentences, fmt.Sprintf("The tables have %s.", plain.Plural(more, "more pool")))
	}
	return append(sentences, nonEmpty(s.unfairness(), s.worstMoment())...)
}

func nonEmpty(texts ...string) []string {
	return filter(texts, func(text string) bool { return text != "" })
}

func (s *summary) closest(r ranking) string {
	rows, subject := r.measured(), s.subject(r.pool, r.view)
	if len(rows) == 0 {
		return subject + ": no sample could be joined with the server's."
	}
	best, worst := rows[0], rows[len(rows)-1]
	if len(rows) > 1 {
		return fmt.Sprintf("%s: %s is closest to the server, %s off on average, and %s furthest, %s.",
			subject, best.Method, s.length(best.Mean), worst.Method, s.length(worst.Mean))
	}
	text := fmt.Sprintf("%s: shown %s from the server's position on average, and within %s in 95%% of samples.",
		subject, s.length(best.Mean), s.length(best.P95))
	if lag := best.LagMillis; lag != nil && *lag >= 0.5 {
		text += fmt.Sprintf(" The view runs %s ms behind.", whole(lag))
	} else if lag != nil && *lag <= -0.5 && r.view != analyze.Own {
		text += fmt.Sprintf(" The view runs %s ms ahead.", whole(scaled(lag, -1)))
	}
	return text
}

// evidence says whether the closest method's lead over the next can be believed.
func (s *summary) evidence(r ranking) string {
	rows := r.measured()
	if len(rows) < 2 {
		return ""
	}
	first, second := rows[0].Method, rows[1].Method
	for _, v := range s.Verdicts {
		lead := map[[2]string]string{{first, second}: "closer", {second, first}: "further"}[[2]string{v.Method, v.Baseline}]
		switch {
		case v.Pool != r.pool || v.View != r.view || lead == "":
		case v.Finding == "same":
			return fmt.Sprintf("There is no difference between %s and %s.", first, second)
		case v.Finding != lead:
			return fmt.Sprintf("There is too little evidence that %s beats %s.", first, second)
		case v.Reason != "":
			return fmt.Sprintf("The lead over %s is clear, but %s.", second, v.Reason)
		default:
			return fmt.Sprintf("The lead over %s is beyond noise.", second)
		}
	}
	return ""
}

// prediction keeps a reader from holding its lead against a method that predicts the player's own entity.
func (s *summary) prediction(r ranking) string {
	ahead := filter(r.measured(), func(row analyze.Row) bool { return row.LagMillis != nil && *row.LagMillis <= -5 && row.Residual != nil })
	if r.view != analyze.Own || len(ahead) == 0 {
		return ""
	}
	row := slices.MinFunc(ahead, func(a, b analyze.Row) int { return cmp.Compare(*a.Residual, *b.Residual) })
	return fmt.Sprintf("Prediction runs ahead on purpose: with that taken out, %s is %s off.", row.Method, s.length(row.Residual))
}

// visibleSnaps is the rate, per minute, from which a method counts as jumpy in the findings.
const visibleSnaps = 1

// smoothness warns when the closest method pays for its place with jumps, and
// names the closest that does not, or else the one that jumps least.
func (s *summary) smoothness(r ranking) string {
	rows := r.measured()
	if len(rows) == 0 || rows[0].SnapsPerMin == nil || *rows[0].SnapsPerMin < visibleSnaps {
		return ""
	}
	best, smoothest := rows[0], rows[0]
	for _, row := range rows {
		if row.SnapsPerMin != nil && *row.SnapsPerMin < *smoothest.SnapsPerMin && *smoothest.SnapsPerMin >= visibleSnaps {
			smoothest = row
		}
	}
	switch {
	case len(rows) == 1:
		return fmt.Sprintf("It snaps %s times a minute.", tenths(best.SnapsPerMin))
	case smoothest.Method == best.Method:
		return fmt.Sprintf("No method snaps less than %s, at %s times a minute.", best.Method, tenths(best.SnapsPerMin))
	}
	return fmt.Sprintf("But %s snaps %s times a minute, against %s for %s (mean %s).",
		best.Method, tenths(best.SnapsPerMin), tenths(smoothest.SnapsPerMin), smoothest.Method, s.length(smoothest.Mean))
}

// unfairness reports a wide spread between the players of a single session, for the first ranking's closest method.
func (s *summary) unfairness() string {
	if len(s.Sessions) != 1 || len(s.pools) != 1 || len(s.Methods) == 0 {
		return ""
	}
	for _, f := range s.Fairness {
		if f.View == s.Methods[0].View && f.Method == s.Methods[0].Method && f.Ratio != nil && *f.Ratio >= 1.5 {
			return fmt.Sprintf("Unequal players: with %s, the mean is %s for %s and %s for %s.",
				f.Method, s.length(&f.Min), f.Best, s.length(&f.Max), f.Worst)
		}
	}
	return ""
}

var causes = map[analyze.Cause]string{
	analyze.CauseUplink:      "The cause was the mover's uplink",
	analyze.CauseDownlink:    "The cause was the viewer's downlink",
	analyze.CauseClientHitch: "The cause was a hitch on a client",
	analyze.CauseServerHitch: "The cause was a hitch on the server",
	analyze.CauseMethod:      "The cause was the method itself",
}

func (s *summary) worstMoment() string {
	if len(s.Episodes) == 0 {
		return ""
	}
	e := s.Episodes[0]
	cause, known := causes[e.Cause]
	if !known {
		cause = "The logs do not show the cause"
	}
	return fmt.Sprintf("Worst episode: at %s s, %s showed %s off by %s with %s. %s.",
		instant(e.PeakS), s.node(e.Session, e.Client), e.Entity, s.length(&e.Peak), e.Method, cause)
}
