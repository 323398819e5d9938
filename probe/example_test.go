package probe_test

import (
	"log"
	"os"
	"time"

	"github.com/disparity/disparity/probe"
	"github.com/disparity/disparity/probe/clock"
)

func Example() {
	p, err := probe.Start(probe.Config{
		Header: probe.Header{Session: "run-7", Node: "alice", Role: probe.Client, Unit: "m", TickRate: 64},
		// A game sets Path and NTP in place of these two.
		Output: os.Stdout,
		Clock:  clock.Func(func() time.Duration { return 1500 * time.Millisecond }),
	})
	if err != nil {
		log.Fatal(err)
	}

	// Once a frame, after smoothing, for each entity drawn:
	frame := p.Now().Tick(96)
	frame.Position(probe.Position{Entity: "alice", X: 4, Z: 2, Own: true})
	frame.Position(probe.Position{Entity: "bob", X: 1.5, Z: -7.25})

	if err := p.Close(); err != nil {
		log.Fatal(err)
	}
	// Output:
	// {"format":"disparity","version":1,"session":"run-7","node":"alice","role":"client","unit":"m","tick_rate":64}
	// {"t_us":1500000,"tick":96,"entity":"alice","x":4,"y":0,"z":2,"own":true}
	// {"t_us":1500000,"tick":96,"entity":"bob","x":1.5,"y":0,"z":-7.25}
	// {"type":"end","t_us":1500000}
}
