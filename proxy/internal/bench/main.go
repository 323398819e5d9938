//go:build linux

// Bench measures lagproxy against no relay and against a plain time.AfterFunc
// relay, in interleaved rounds on loopback, and prints the medians with their
// targets. Run it from the repository, on a quiet machine:
//
//	go run ./proxy/internal/bench
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

type options struct {
	rounds    int
	parts     string
	lagproxy  string
	portable  bool
	keepAwake bool
	steady    time.Duration
}

func main() {
	var o options
	flag.IntVar(&o.rounds, "rounds", 5, "interleaved runs of each measurement")
	flag.StringVar(&o.parts, "parts", "timing,64,1000", "what to measure: timing, and the top rate with each number of clients")
	flag.StringVar(&o.lagproxy, "lagproxy", "", "the binary to measure (default: build it)")
	flag.BoolVar(&o.portable, "portable", false, "measure the portable path too")
	flag.BoolVar(&o.keepAwake, "keep-awake", true, "while timing, keep idle cores from halting, since a virtual one can take milliseconds to wake")
	flag.DurationVar(&o.steady, "steady", 3*time.Second, "length of each timing run")
	flag.Parse()

	var err error
	switch flag.Arg(0) { // the benchmark starts itself in these roles
	case roleAfterFunc:
		err = runAfterFunc(flag.Arg(1), flag.Arg(2))
	case roleAwake:
		err = stayAwake()
	default:
		err = o.run()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(2)
	}
}

func (o options) run() error {
	if o.rounds < 1 || o.steady < time.Second {
		return errors.New("give at least one round, of at least a second")
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	if o.lagproxy == "" {
		dir, err := os.MkdirTemp("", "bench")
		if err != nil {
			return err
		}
		defer os.RemoveAll(dir) //nolint:errcheck // only a temporary binary
		o.lagproxy = filepath.Join(dir, "lagproxy")
		if out, err := exec.Command("go", "build", "-o", o.lagproxy, "github.com/disparity/disparity/cmd/lagproxy").CombinedOutput(); err != nil {
			return fmt.Errorf("building lagproxy: %w: %s", err, out)
		}
	}

	relays := contestants(self, o.lagproxy, o.portable)
	for part := range strings.SplitSeq(o.parts, ",") {
		if part == "timing" {
			err = o.timing(self, relays)
		} else {
			err = compareTopRates(relays, o.rounds, part)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// timing is the only part that leaves cores idle. Flat out, keeping them awake
// would only mislead the scheduler into running relay and meter on one.
func (o options) timing(self string, relays []relay) error {
	if o.keepAwake {
		awake, err := startProcess([]string{self, roleAwake})
		if err != nil {
			return err
		}
		defer awake.stop()
	}
	return compareTiming(relays, o.rounds, o.steady)
}
