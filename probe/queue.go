package probe

import (
	"sync"
	"sync/atomic"

	"github.com/disparity/disparity/logformat"
)

// A queue carries records from the game to the spooler, or straight to a sink.
// Records are filled in place, between reserve and commit, to spare a copy.
type queue struct {
	dropped atomic.Int64
	filling chan struct{} // wakes the spooler ahead of its timer

	mu      sync.Mutex
	closed  bool
	waiting []logformat.Record // never grows past its first capacity

	sink    logformat.Sink // if not nil, waiting is unused
	single  logformat.Record
	sinkErr error
}

// reserve returns a zeroed record with the lock held, or nil if there is no room.
// Bulk records leave the last sixteenth free, because losing a teleport or a sync
// record spoils more than losing a sample does.
func (q *queue) reserve(bulk bool) *logformat.Record {
	q.mu.Lock()
	room := cap(q.waiting)
	if bulk {
		room -= room / 16
	}
	var r *logformat.Record
	switch n := len(q.waiting); {
	case q.closed:
	case q.sink != nil:
		r = &q.single
	case n < room:
		q.waiting = q.waiting[:n+1]
		r = &q.waiting[n]
	default:
		q.dropped.Add(1)
	}
	if r == nil {
		q.mu.Unlock()
		return nil
	}
	*r = logformat.Record{}
	return r
}

// commit completes the reserved record and releases the lock.
func (q *queue) commit() {
	if q.sink != nil {
		q.writeSinkLocked(&q.single)
	} else if len(q.waiting) == cap(q.waiting)/4+1 {
		select {
		case q.filling <- struct{}{}:
		default:
		}
	}
	q.mu.Unlock()
}

func (q *queue) writeSinkLocked(r *logformat.Record) {
	if q.sinkErr == nil {
		q.sinkErr = q.sink.Write(r)
	}
	if q.sinkErr != nil {
		q.dropped.Add(1)
	}
}

// swap returns the waiting records, and gives the queue spare to fill instead.
// After the last swap the queue takes no more.
func (q *queue) swap(spare []logformat.Record, last bool) []logformat.Record {
	q.mu.Lock()
	defer q.mu.Unlock()
	full := q.waiting
	q.waiting, q.closed = spare[:0], last
	return full
}

func (q *queue) closeSink(end *logformat.Record) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.closed = true
	q.writeSinkLocked(end)
	return q.sinkErr
}
