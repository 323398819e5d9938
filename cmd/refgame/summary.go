package main

import (
	"encoding/json"
	"fmt"

	"github.com/urfave/cli/v2"

	"github.com/disparity/disparity/cmd/internal/game/client"
	"github.com/disparity/disparity/cmd/internal/game/server"
)

// printSummary prints a result as text or JSON.
func printSummary(c *cli.Context, format string, summary fmt.Stringer) error {
	if format == "json" {
		encoder := json.NewEncoder(c.App.Writer)
		encoder.SetIndent("", "  ")
		return encoder.Encode(summary)
	}
	_, err := fmt.Fprint(c.App.Writer, summary)
	return err
}

type trafficSummary struct {
	SentBytes     int64 `json:"sent_bytes"`
	ReceivedBytes int64 `json:"received_bytes"`
	Rejected      int64 `json:"rejected_datagrams"`
}

func (t trafficSummary) line() string {
	return fmt.Sprintf("traffic  %d bytes sent, %d received; %d datagrams rejected\n", t.SentBytes, t.ReceivedBytes, t.Rejected)
}

type serverSummary struct {
	Schema      int    `json:"schema"`
	Session     string `json:"session"`
	Ticks       int64  `json:"ticks"`
	MissedTicks int64  `json:"missed_ticks"`
	Joins       int64  `json:"joins"`
	Inputs      int64  `json:"inputs"`
	Repeated    int64  `json:"repeated_inputs"`
	Shots       int64  `json:"shots"`
	Hits        int64  `json:"hits"`
	BehindCover int64  `json:"hits_behind_cover"`
	Deaths      int64  `json:"deaths"`
	trafficSummary
}

func summariseServer(session string, s server.Stats) serverSummary {
	return serverSummary{
		Schema: 1, Session: session, Ticks: s.Ticks, MissedTicks: s.MissedTicks, Joins: s.Joins, Inputs: s.Inputs, Repeated: s.Repeated,
		Shots: s.Shots, Hits: s.Hits, BehindCover: s.BehindCover, Deaths: s.Deaths,
		trafficSummary: trafficSummary{s.Sent, s.Received, s.Rejected},
	}
}

func (s serverSummary) String() string {
	return fmt.Sprintf("session  %s, joined by %d\n", s.Session, s.Joins) +
		fmt.Sprintf("ticks    %d, of which %d missed their time\n", s.Ticks, s.MissedTicks) +
		fmt.Sprintf("inputs   %d, of which %d were missing and repeated the last\n", s.Inputs, s.Repeated) +
		fmt.Sprintf("shots    %d, of which %d hit (%d behind cover); deaths: %d\n", s.Shots, s.Hits, s.BehindCover, s.Deaths) +
		s.line()
}

type clientSummary struct {
	Schema       int     `json:"schema"`
	Name         string  `json:"name"`
	RoundTripMs  float64 `json:"rtt_ms"`
	Frames       int64   `json:"frames"`
	MissedFrames int64   `json:"missed_frames"`
	Ticks        int64   `json:"ticks"`
	MissedTicks  int64   `json:"missed_ticks"`
	StarvedTicks int64   `json:"starved_ticks"`
	Snapshots    int64   `json:"snapshots"`
	Shots        int64   `json:"shots"`
	Hits         int64   `json:"hits"`
	trafficSummary
}

func summariseClient(name string, s client.Stats) clientSummary {
	return clientSummary{
		Schema: 1, Name: name, RoundTripMs: float64(s.RoundTrip.Microseconds()) / 1000, Frames: s.Frames, MissedFrames: s.MissedFrames,
		Ticks: s.Ticks, MissedTicks: s.MissedTicks, StarvedTicks: s.StarvedTicks, Snapshots: s.Snapshots, Shots: s.Shots, Hits: s.Hits,
		trafficSummary: trafficSummary{s.Sent, s.Received, s.Rejected},
	}
}

func (s clientSummary) String() string {
	return fmt.Sprintf("player   %s, at a round trip of %.1f ms; %d snapshots\n", s.Name, s.RoundTripMs, s.Snapshots) +
		fmt.Sprintf("frames   %d drawn, %d missed\n", s.Frames, s.MissedFrames) +
		fmt.Sprintf("ticks    %d, of which %d were missed here; the server went without %d\n", s.Ticks, s.MissedTicks, s.StarvedTicks) +
		fmt.Sprintf("shots    %d, of which %d hit as seen here\n", s.Shots, s.Hits) +
		s.line()
}
