package main

import (
	"errors"
	"fmt"
	"io/fs"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"

	"github.com/disparity/disparity/logformat"
)

const (
	clients  = 4
	entities = 16
	tickRate = 64
	start    = 1_798_000_000_000_000 // reference time, in microseconds
)

// position is where an entity is at a time: on a path that never repeats, at up to 9 m/s.
func position(entity int, t float64) (x, y, z float64) {
	t += 1000 * float64(entity)
	return 40*math.Sin(0.11*t) + 2*math.Sin(1.73*t), 1 + 0.5*math.Sin(0.9*t), 35*math.Cos(0.07*t) + 1.5*math.Sin(2.31*t)
}

// generate writes a server's log and four clients', with about samples in all.
// Logs that are already in dir are kept.
func generate(dir string, samples int) error {
	for node := range clients + 1 {
		header := logformat.Header{Session: "benchmark", Node: "server", Role: logformat.RoleServer, Unit: "m", TickRate: tickRate}
		if node > 0 {
			header.Node, header.Role = fmt.Sprint("client", node), logformat.RoleClient
		}
		path := filepath.Join(dir, header.Node+".jsonl")
		w, err := logformat.Create(path, header)
		if errors.Is(err, fs.ErrExist) {
			continue
		}
		if err != nil {
			return err
		}
		if err := errors.Join(writeNode(w, node, samples/(clients+1)/entities), w.Close()); err != nil {
			return errors.Join(err, os.Remove(path))
		}
	}
	return nil
}

// writeNode writes the server's records for node 0. A client shows the entities
// late, by a lag that varies, and a little beside their paths.
func writeNode(sink logformat.Sink, node, ticks int) error {
	random := rand.New(rand.NewPCG(1, uint64(node)))
	clock := int64(node+1) * 1_000_000_000
	var names [entities]string
	for e := range names {
		names[e] = fmt.Sprint("p", e+1)
	}
	round := func(v float64) float64 { return math.Round(v*1e4) / 1e4 }
	for tick := range ticks {
		t := float64(tick) / tickRate
		r := logformat.Record{HasTime: true, TimeMicros: clock + int64(tick)*1e6/tickRate}
		if tick%tickRate == 0 {
			sync := r
			sync.Type, sync.OffsetMicros, sync.RTTMicros = logformat.Sync, start-clock, 200+random.Int64N(200)
			if err := sink.Write(&sync); err != nil {
				return err
			}
		}
		r.HasTick, r.Tick = true, int64(tick)
		for e, name := range names {
			lag, noise := 0.0, 0.0
			if node > 0 {
				lag, noise = 0.05*float64(node)+0.01*math.Sin(t), 0.02*random.NormFloat64()
				if r.Method, r.Own = "interpolation", e+1 == node; r.Own {
					r.Method, lag = "prediction", -0.02
				}
			}
			x, y, z := position(e, t-lag)
			r.Entity, r.X, r.Y, r.Z = name, round(x+noise), round(y), round(z-noise)
			if err := sink.Write(&r); err != nil {
				return err
			}
		}
	}
	return nil
}
