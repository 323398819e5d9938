package gate

import (
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/disparity/disparity/analyze"
)

// A clientLag is one client's lag, without its sign, averaged over sessions.
type clientLag struct {
	millis, clockBound float64
	noise
}

// clientLags returns the lag of each client behind a row of Methods that has one.
func clientLags(lag *measure, result *analyze.Result, pooled *analyze.Row) map[string]clientLag {
	values, lags := map[string][]float64{}, map[string]clientLag{}
	for i := range result.Groups {
		row := &result.Groups[i]
		if row.Host || row.Pool != pooled.Pool || row.View != pooled.View || row.Method != pooled.Method || !moves(row) {
			continue
		}
		if n, ok := noiseOf(lag, row); ok && row.LagMillis != nil {
			sum := lags[row.Client]
			values[row.Client] = append(values[row.Client], *row.LagMillis)
			lags[row.Client] = clientLag{0, max(sum.clockBound, lag.clockBound(row)), noise{sum.variance + n.variance, sum.df + n.df}}
		}
	}
	for client, l := range lags {
		sessions := float64(len(values[client]))
		l.millis, l.variance = math.Abs(stat.Mean(values[client], nil)), l.variance/(sessions*sessions)
		if sessions > 1 {
			l.variance = max(l.variance, stat.Variance(values[client], nil)/sessions)
		}
		lags[client] = l
	}
	return lags
}

// measureClients adds the lag of each client that is on both sides of a pair.
// The pooled lag is a median, which does not move if only one client got worse.
func (c *comparison) measureClients(lag *measure, p pair, pooled Change) {
	before, after := clientLags(lag, c.before, p.before), clientLags(lag, c.after, p.after)
	if len(before) < 2 {
		return
	}
	for _, client := range slices.Sorted(maps.Keys(before)) {
		old := before[client]
		now, ok := after[client]
		if !ok {
			continue
		}
		interval, probability := welch(now.millis-old.millis, old.noise, now.noise)
		change := pooled
		change.Client, change.Before, change.After, change.Change = client, &old.millis, &now.millis, new(now.millis-old.millis)
		change.CI, change.P, change.clockBound = &interval, &probability, old.clockBound+now.clockBound
		change.Smallest = new(c.smallestEffect(lag, old.millis, nil))
		c.Changes = append(c.Changes, change)
	}
}

// dropQuietClients keeps a client's own line only if it shows a regression that the pooled lag does not.
func (c *comparison) dropQuietClients() {
	var pooled Finding // of the last pooled line, which is the lag that the clients' lines follow
	var kept []Change
	for _, change := range c.Changes {
		if change.Client == "" {
			pooled = change.Finding
		}
		if change.Client == "" || change.Finding == Regression && pooled != Regression {
			kept = append(kept, change)
		}
	}
	c.Changes = append(c.Changes[:0], kept...)
}
