// Package store holds one node's log in memory: its samples packed by track,
// its events in lists, and its tick counter unwrapped.
package store

import (
	"fmt"
	"math"
	"slices"

	"github.com/disparity/disparity/analyze/internal/column"
	"github.com/disparity/disparity/logformat"
)

// Absent stands for a time or tick that a record does not have.
const Absent = math.MinInt64

// MaxTracks is the most combinations of entity, method and view in one log.
const MaxTracks = 1_000_000

// maxCoordinate keeps sums of squared distances finite.
const maxCoordinate = 1e15

// sameFrame is how close, in microseconds, samples of one frame are stamped.
const sameFrame = 500

// A Stamp says when a record was logged.
type Stamp struct {
	Time int64 // the node's own clock, in microseconds, or Absent
	Tick Tick
	Seq  int64 // how many frames the log had by then, a sample's own included; it orders records across a step of the clock
}

// An Event is a record that names at most an entity and one more thing.
type Event struct {
	Stamp
	Entity string
	Text   string  // an input's action, a correction's method, a marker's text
	Value  float64 // a correction's distance
}

// A Sync is one exchange with the time source.
type Sync struct {
	Stamp
	Offset, RTT int64 // microseconds
	Source      string
}

// A Shot is one node's judgement of a shot.
type Shot struct {
	Stamp
	ID, Entity, Target, Method string
	Hit                        bool
}

// A Traffic record counts bytes since the one before.
type Traffic struct {
	Stamp
	Sent, Received int64
}

// A Snapshot is the arrival of a tick's state.
type Snapshot struct {
	Stamp
	OfTick int64 // as logged
}

// A Flow names the packets of one client in one direction.
type Flow struct {
	Client, Addr string
	Dir          logformat.Direction
}

// A Packet is one packet's fate at a proxy.
type Packet struct {
	Time  int64
	Delay int32 // microseconds, lateness included; negative if dropped
	Bytes int32
}

// A Log is everything that one node logged.
type Log struct {
	Header   logformat.Header
	File     string // empty if it never was one
	Inferred bool   // the header was made up from the file's name

	Tracks  []*Track // in order of appearance
	Samples int
	Timed   int     // samples with a time
	Ticked  int     // samples with a tick
	Frames  []Stamp // of the samples, in the log's order, without repeats
	Ticks   Counter

	Syncs                        []Sync
	Starts, Stops                []Event // spawns and teleports; despawns
	Inputs, Corrections, Markers []Event
	Shots                        []Shot
	Traffic                      []Traffic
	Snapshots                    []Snapshot
	Packets                      map[Flow]*[]Packet
	Dropped                      int64
	Ended                        bool
	Unusable                     int // records with no stamp, or a number out of range
	Skipped                      int // damaged lines
	FirstSkipped                 []logformat.LineError

	byKey  map[Key]*Track
	latest *Track
	server bool
	arena  []byte
}

// New returns an empty log.
func New(header logformat.Header) *Log {
	return &Log{
		Header:  header,
		Ticks:   newCounter(header),
		Packets: map[Flow]*[]Packet{},
		byKey:   map[Key]*Track{},
		latest:  &Track{},
		server:  header.Role == logformat.RoleServer,
	}
}

// Name returns what to call the log in a message.
func (l *Log) Name() string {
	if l.File != "" {
		return l.File
	}
	return l.Header.Node
}

// Write adds a record.
func (l *Log) Write(r *logformat.Record) error {
	time := int64(Absent)
	if r.HasTime {
		time = r.TimeMicros
	}
	switch {
	case r.HasTime && !within(r.TimeMicros, 1<<61), r.HasTick && !within(r.Tick, maxTick):
		l.Unusable++
	case r.Type == logformat.Sample:
		return l.addSample(r, time)
	case r.HasTick:
		l.addEvent(r, Stamp{time, l.Ticks.peek(r.Tick), int64(len(l.Frames))})
	default:
		l.addEvent(r, Stamp{time, Absent, int64(len(l.Frames))})
	}
	return nil
}

func within(v, limit int64) bool { return -limit < v && v < limit }

func plausible(x, y, z float64) bool { return x*x+y*y+z*z < maxCoordinate*maxCoordinate }

func (l *Log) addSample(r *logformat.Record, time int64) error {
	if !r.HasTime && !r.HasTick || !plausible(r.X, r.Y, r.Z) {
		l.Unusable++
		return nil
	}
	track, err := l.track(r)
	if err != nil {
		return err
	}
	tick := Tick(Absent)
	if r.HasTick {
		tick = l.Ticks.advance(r.Tick, time, track.lastTick)
		track.lastTick = tick
		l.Ticked++
	}
	if r.HasTime {
		l.Timed++
	}
	if n := len(l.Frames); n == 0 || tick != l.Frames[n-1].Tick || uint64(time-l.Frames[n-1].Time) > sameFrame {
		if n == cap(l.Frames) {
			l.Frames = slices.Grow(l.Frames, n) // Doubling leaves less garbage than append does.
		}
		l.Frames = append(l.Frames, Stamp{time, tick, int64(n + 1)})
	}
	l.Samples++

	// The fields are set one by one, since copying a whole sample here takes twice as long.
	s := track.next()
	s.frame, s.after = int64(len(l.Frames)-1), time-l.Frames[len(l.Frames)-1].Time
	s.floats[0], s.floats[1], s.floats[2], s.floats[3] = r.X, r.Y, r.Z, math.NaN()
	// A server's samples need their velocity, and a client's their view tick.
	if !l.server {
		if r.HasViewTick && math.Abs(r.ViewTick) < maxTick {
			s.floats[3], track.HasViewTick = r.ViewTick, true
		}
	} else if r.HasVelocity && plausible(r.VX, r.VY, r.VZ) {
		s.floats[3], s.floats[4], s.floats[5], track.HasVelocity = r.VX, r.VY, r.VZ, true
	}
	if len(track.tail) == column.MaxLen {
		l.arena = track.seal(l.arena)
	}
	return nil
}

// track finds a sample's track. Games log their entities in the same order
// every frame, so the one that followed last time is tried before the map.
func (l *Log) track(r *logformat.Record) (*Track, error) {
	method, own := r.Method, r.Own
	if l.server {
		method, own = "", false
	} else if method == "" {
		method = logformat.DefaultMethod
	}
	track := l.latest.follower
	if track == nil || track.Entity != r.Entity || track.Method != method || track.Own != own {
		key := Key{r.Entity, method, own}
		if track = l.byKey[key]; track == nil {
			if len(l.Tracks) == MaxTracks {
				return nil, fmt.Errorf("%s has over %d combinations of entity and method: check that ids stay the same from frame to frame", l.Name(), MaxTracks)
			}
			track = &Track{Key: key, lastTick: Absent}
			l.byKey[key] = track
			l.Tracks = append(l.Tracks, track)
		}
		l.latest.follower = track
	}
	l.latest = track
	return track, nil
}

func (l *Log) addEvent(r *logformat.Record, stamp Stamp) {
	event := Event{Stamp: stamp, Entity: r.Entity}
	switch r.Type {
	case logformat.Sync:
		if !r.HasTime || r.RTTMicros < 0 || !within(r.OffsetMicros, 1<<61) {
			l.Unusable++
			return
		}
		l.Syncs = append(l.Syncs, Sync{stamp, r.OffsetMicros, r.RTTMicros, r.Source})
	case logformat.Spawn, logformat.Teleport:
		l.Starts = append(l.Starts, event)
	case logformat.Despawn:
		l.Stops = append(l.Stops, event)
	case logformat.Epoch:
		l.Ticks.announceRestart()
	case logformat.Input:
		event.Text = r.Action
		l.Inputs = append(l.Inputs, event)
	case logformat.Correction:
		l.addCorrection(r, event)
	case logformat.Marker:
		event.Text = r.Text
		l.Markers = append(l.Markers, event)
	case logformat.Snapshot:
		l.Snapshots = append(l.Snapshots, Snapshot{stamp, r.OfTick})
	case logformat.Shot:
		l.Shots = append(l.Shots, Shot{stamp, r.ID, r.Entity, r.Target, r.Method, r.Hit})
	case logformat.Traffic:
		l.Traffic = append(l.Traffic, Traffic{stamp, r.SentBytes, r.ReceivedBytes})
	case logformat.Packet:
		l.addPacket(r)
	case logformat.Dropped:
		l.Dropped += max(r.Count, 0)
	case logformat.End:
		l.Ended = true
	}
}

func (l *Log) addCorrection(r *logformat.Record, event Event) {
	if !plausible(r.Distance, 0, 0) {
		l.Unusable++
		return
	}
	event.Text, event.Value = r.Method, math.Abs(r.Distance)
	if event.Text == "" {
		event.Text = logformat.DefaultMethod
	}
	l.Corrections = append(l.Corrections, event)
}

func (l *Log) addPacket(r *logformat.Record) {
	if !r.HasTime {
		l.Unusable++
		return
	}
	if r.Drop == "shutdown" {
		return // It was still on its way when the proxy stopped.
	}
	flow := Flow{r.Client, r.Addr, r.Dir}
	packets := l.Packets[flow]
	if packets == nil {
		packets = new([]Packet)
		l.Packets[flow] = packets
	}
	clamp := func(v int64) int32 { return int32(min(max(v, 0), math.MaxInt32)) }
	packet := Packet{Time: r.TimeMicros, Delay: clamp(r.DelayMicros + r.LateMicros), Bytes: clamp(r.Bytes)}
	if r.Drop != "" {
		packet.Delay = -1
	}
	*packets = append(*packets, packet)
}
