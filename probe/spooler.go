package probe

import (
	"fmt"
	"time"

	"github.com/disparity/disparity/logformat"
)

// A spooler is the goroutine that empties a queue into the log.
type spooler struct {
	config Config
	queue  *queue
	log    *logformat.Writer

	spare    []logformat.Record
	reported int64 // dropped records that the log already tells of
	err      error // the log's first failure; nothing is written after it
}

// startSpooler returns a function that writes what is left and closes the log.
func startSpooler(q *queue, log *logformat.Writer, c Config) (finish func() error) {
	q.waiting = make([]logformat.Record, 0, c.Buffer)
	q.filling = make(chan struct{}, 1)
	s := &spooler{config: c, queue: q, log: log, spare: make([]logformat.Record, 0, c.Buffer)}

	stop, done := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(done)
		s.run(stop)
	}()
	return func() error {
		close(stop)
		<-done
		return s.err
	}
}

func (s *spooler) run(stop <-chan struct{}) {
	s.check(s.log.Flush()) // the header, so that even a log cut short says whose it is
	timer := time.NewTicker(s.config.FlushEvery)
	defer timer.Stop()
	for {
		select {
		case <-s.queue.filling:
			s.drain(false)
		case <-timer.C:
			s.drain(false)
			s.check(s.log.Flush())
		case <-stop:
			s.drain(true)
			s.check(s.log.Write(eventAt(logformat.End, s.config.Clock.Now())))
			s.check(s.log.Close())
			return
		}
	}
}

func (s *spooler) drain(last bool) {
	records := s.queue.swap(s.spare, last)
	s.spare = records
	for i := range records {
		if s.check(s.log.Write(&records[i])); s.err != nil {
			s.queue.dropped.Add(int64(len(records) - i))
			return
		}
	}
	if dropped := s.queue.dropped.Load(); dropped > s.reported {
		notice := eventAt(logformat.Dropped, s.config.Clock.Now())
		notice.Count, s.reported = dropped-s.reported, dropped
		s.check(s.log.Write(notice))
	}
}

func (s *spooler) check(err error) {
	if err != nil && s.err == nil {
		s.err = fmt.Errorf("the log of %s is incomplete: %w", s.config.Header.Node, err)
		s.config.Warn(s.err)
	}
}

func eventAt(kind logformat.Type, at time.Duration) *logformat.Record {
	return &logformat.Record{Type: kind, HasTime: true, TimeMicros: at.Microseconds()}
}
