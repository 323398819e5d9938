package report

import (
	"io"
	"strconv"

	"github.com/disparity/disparity/analyze"
	"github.com/disparity/disparity/analyze/report/page"
)

// CSV writes the result's groups under the names of their JSON keys. A figure
// that is not known is an empty field. Later versions add columns only at the end.
func CSV(w io.Writer, result *analyze.Result) error {
	rows := [][]string{{
		"session", "client", "view", "method", "join", "labels", "samples", "coverage",
		"mean", "p50", "p95", "p99", "max", "lag_ms", "residual", "snaps_per_min", "freeze_share",
		"reversals_per_min", "view_error", "mean_ci_low", "mean_ci_high", "seconds", "mean_speed", "moving_share",
		"clock_bound_us", "clock_bound", "unit", "pool", "host",
	}}
	for _, g := range result.Groups {
		var low, high *float64
		if g.MeanCI != nil {
			low, high = &g.MeanCI[0], &g.MeanCI[1]
		}
		row := []string{g.Session, g.Client, string(g.View), g.Method, string(g.Join), labelText(g.Labels), strconv.Itoa(g.Samples)}
		for _, figure := range []*float64{
			&g.Coverage, g.Mean, g.P50, g.P95, g.P99, g.Max, g.LagMillis, g.Residual, g.SnapsPerMin, g.FreezeShare,
			g.ReversalsPerMin, g.ViewError, low, high, &g.Seconds, g.MeanSpeed, g.MovingShare, g.ClockBoundMicros, g.ClockBound,
		} {
			row = append(row, page.Field(figure))
		}
		rows = append(rows, append(row, result.Unit, g.Pool, strconv.FormatBool(g.Host)))
	}
	return page.CSV(w, rows)
}
