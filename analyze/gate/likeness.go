package gate

import (
	"fmt"

	"github.com/disparity/disparity/analyze"
	"github.com/disparity/disparity/analyze/internal/plain"
)

// likeTolerance is the ratio beyond which two runs are too unlike to compare without a warning.
const likeTolerance = 1.25

func (c *comparison) warnOfSpeed(p pair) {
	before, after := p.before.MeanSpeed, p.after.MeanSpeed
	if c.speedWarned || before == nil || after == nil || max(*before, *after) <= likeTolerance*min(*before, *after) {
		return
	}
	c.speedWarned = true
	c.Warnings = append(c.Warnings, fmt.Sprintf("the mean speed went from %s to %s, and disparity grows with speed: "+
		"use the same movement on both sides, or compare lag alone", plain.Number(before), plain.Number(after)))
}

// warnOfFewerEntities only warns, as a game may hide entities on purpose.
func (c *comparison) warnOfFewerEntities(p pair) {
	before, after := entitiesShown(c.before, p.before), entitiesShown(c.after, p.after)
	if c.entitiesWarned || after == 0 || before <= likeTolerance*after {
		return
	}
	c.entitiesWarned = true
	c.Warnings = append(c.Warnings, fmt.Sprintf("the %s entities on a client's frame fell from %.1f to %.1f on average, "+
		"and an entity that is not shown adds to no figure", p.after.View, before, after))
}

// entitiesShown returns the joined samples a frame behind a row of Methods, or 0 if that is not known.
func entitiesShown(result *analyze.Result, pooled *analyze.Row) float64 {
	frameRates := map[[2]string]float64{}
	for _, session := range result.Sessions {
		for _, node := range session.Nodes {
			if node.FrameRate != nil {
				frameRates[[2]string{session.Name, node.Name}] = *node.FrameRate
			}
		}
	}
	var sum, clients float64
	for i := range result.Groups {
		row := &result.Groups[i]
		frames := row.Seconds * frameRates[[2]string{row.Session, row.Client}]
		if frames > 0 && !row.Host && row.Pool == pooled.Pool && row.View == pooled.View && row.Method == pooled.Method {
			sum, clients = sum+float64(row.Samples)/frames, clients+1
		}
	}
	return sum / max(clients, 1)
}
