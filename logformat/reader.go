package logformat

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
)

// ErrNotLog is wrapped by the error for a file that is no log at all.
var ErrNotLog = errors.New("not a log")

// A LineError says what is wrong with one line of a file.
type LineError struct {
	File string
	Line int // counted from 1
	Err  error
}

func (e LineError) Error() string { return fmt.Sprintf("%s:%d: %v", e.File, e.Line, e.Err) }

// Unwrap returns the cause.
func (e LineError) Unwrap() error { return e.Err }

// A Reader streams the records of one log.
type Reader struct {
	name     string
	lines    *bufio.Scanner
	line     int
	again    bool
	header   Header
	inferred bool
	record   Record
	names    map[string]string
	skipped  int
	first    []LineError
}

// NewReader reads the header of the log in r; name is the file's.
func NewReader(r io.Reader, name string) (*Reader, error) {
	rd := &Reader{name: name, lines: bufio.NewScanner(r), names: map[string]string{}}
	var h struct {
		Format, Session, Node, Addr, Unit, Clock string
		Role                                     Role
		TickRate                                 float64 `json:"tick_rate"`
		TickBits                                 int     `json:"tick_bits"`
		Labels                                   map[string]string
		Entity                                   any
	}
	if !rd.lines.Scan() || json.Unmarshal(rd.lines.Bytes(), &h) != nil || h.Format != "disparity" && h.Entity == nil {
		return nil, fmt.Errorf("%s: %w", name, ErrNotLog)
	}
	rd.line = 1
	rd.header = Header{h.Session, h.Node, h.Role, h.Addr, h.Unit, h.TickRate, h.TickBits, h.Labels, h.Clock == "reference"}
	if h.Format == "" {
		node := strings.TrimSuffix(filepath.Base(name), filepath.Ext(name))
		rd.header, rd.inferred, rd.again, rd.line = Header{Node: node, Role: RoleClient}, true, true, 0
		if strings.Contains(node, "server") {
			rd.header.Role = RoleServer
		}
	}
	return rd, nil
}

// Header returns the log's header.
func (r *Reader) Header() Header { return r.header }

// HeaderInferred reports whether the header was made up from the file's name.
func (r *Reader) HeaderInferred() bool { return r.inferred }

// Next advances to the next record.
func (r *Reader) Next() bool {
	for r.again || r.lines.Scan() {
		r.again = false
		r.line++
		known, err := r.parse(r.lines.Bytes())
		if known {
			return true
		}
		if err != nil {
			if r.skipped++; len(r.first) < 10 {
				r.first = append(r.first, LineError{r.name, r.line, err})
			}
		}
	}
	return false
}

func (r *Reader) parse(line []byte) (bool, error) {
	var l struct {
		Type, Entity, Method, Source, Action, ID, Target, Client, Addr, Dir, Drop, Text string
		X, Y, Z, VY, VZ, Distance                                                       float64
		VX, View_tick                                                                   *float64
		T_us, Tick                                                                      *int64
		Own, Hit                                                                        bool
		Offset_us, Rtt_us, Of_tick, Sent_bytes, Received_bytes                          int64
		Bytes, Delay_us, Late_us, Count                                                 int64
	}
	if err := json.Unmarshal(line, &l); err != nil {
		return false, err
	}
	t := slices.Index(typeNames[:], l.Type)
	if l.Type == "" {
		t = 0
	}
	if t < 0 {
		return false, nil
	}
	if t == 0 && l.Method == "" {
		l.Method = DefaultMethod
	}
	c := &r.record
	*c = Record{Type: Type(t), Own: l.Own, Hit: l.Hit, Entity: r.intern(l.Entity), Method: r.intern(l.Method), X: l.X, Y: l.Y, Z: l.Z,
		OffsetMicros: l.Offset_us, RTTMicros: l.Rtt_us, Source: l.Source, Action: r.intern(l.Action), Distance: l.Distance,
		OfTick: l.Of_tick, ID: l.ID, Target: r.intern(l.Target), SentBytes: l.Sent_bytes, ReceivedBytes: l.Received_bytes,
		Client: r.intern(l.Client), Addr: r.intern(l.Addr), Dir: Direction(l.Dir), Bytes: l.Bytes, DelayMicros: l.Delay_us,
		LateMicros: l.Late_us, Drop: l.Drop, Text: l.Text, Count: l.Count}
	if c.HasTime = l.T_us != nil; c.HasTime {
		c.TimeMicros = *l.T_us
	}
	if c.HasTick = l.Tick != nil; c.HasTick {
		c.Tick = *l.Tick
	}
	if c.HasViewTick = l.View_tick != nil; c.HasViewTick {
		c.ViewTick = *l.View_tick
	}
	if c.HasVelocity = l.VX != nil; c.HasVelocity {
		c.VX, c.VY, c.VZ = *l.VX, l.VY, l.VZ
	}
	return true, nil
}

func (r *Reader) intern(s string) string {
	if known, ok := r.names[s]; ok {
		return known
	}
	r.names[s] = s
	return s
}

// Record returns the record that Next found, valid until the next call of Next.
func (r *Reader) Record() *Record { return &r.record }

// Line returns the line of the current record, counted from 1.
func (r *Reader) Line() int { return r.line }

// Err returns the error that stopped Next, or nil at the end of the log.
func (r *Reader) Err() error { return r.lines.Err() }

// Skipped returns how many lines could not be used so far, and the first few.
func (r *Reader) Skipped() (count int, first []LineError) { return r.skipped, r.first }

// Close releases the reader. It does not close the underlying file.
func (r *Reader) Close() error { return nil }
