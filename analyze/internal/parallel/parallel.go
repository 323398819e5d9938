// Package parallel runs numbered jobs on a few goroutines.
package parallel

import (
	"context"
	"sync"
	"sync/atomic"
)

// Each calls job for every i below n, on at most workers goroutines; one worker
// is the caller's own. Each worker has a zero State of its own, to keep memory
// in. The error is that of the first job, by number, that failed.
func Each[State any](ctx context.Context, workers, n int, job func(state *State, i int) error) error {
	errs := make([]error, n)
	var next atomic.Int64
	var failed atomic.Bool
	work := func() {
		state := new(State)
		// Jobs are taken in order, so all before a failed one are run.
		for !failed.Load() && ctx.Err() == nil {
			i := int(next.Add(1)) - 1
			if i >= n {
				return
			}
			if errs[i] = job(state, i); errs[i] != nil {
				failed.Store(true)
			}
		}
	}
	var others sync.WaitGroup
	for range min(workers, n) - 1 {
		others.Go(work)
	}
	work()
	others.Wait()
	for _, err := range errs {
		if err != nil {
			return err
		}
	}
	return ctx.Err()
}
