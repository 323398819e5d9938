package store

import (
	"math"
	"slices"

	"github.com/disparity/disparity/analyze/internal/column"
)

const (
	intColumns   = 2 // frame, time since it
	floatColumns = 6 // position; then velocity, or view tick

	maxBlockBytes = (intColumns + floatColumns) * column.MaxBytes
	maxArenaBytes = 1 << 20
)

// A Key names a track within a log. A server's tracks have only an entity.
type Key struct {
	Entity, Method string
	Own            bool
}

type sample struct {
	frame, after int64 // its place in Log.Frames, and its microseconds after that frame's
	floats       [floatColumns]float64
}

// A Track is the samples of one entity by one method, in the log's order.
type Track struct {
	Key
	HasViewTick, HasVelocity bool // of any sample

	blocks   [][]byte // of column.MaxLen samples each
	tail     []sample // not yet packed
	lastTick Tick
	follower *Track // the track of the sample after this one's last
}

// Len returns the number of samples.
func (t *Track) Len() int { return len(t.blocks)*column.MaxLen + len(t.tail) }

// next makes room for a sample. It may hold an old one's values.
func (t *Track) next() *sample {
	n := len(t.tail)
	if n == cap(t.tail) {
		// Many tracks are short, such as those of bullets.
		t.tail = append(make([]sample, 0, max(2*n, 4)), t.tail...)
	}
	t.tail = t.tail[:n+1]
	return &t.tail[n]
}

// seal packs a full tail into a block that is cut from arena, whose rest it returns.
func (t *Track) seal(arena []byte) []byte {
	if cap(arena)-len(arena) < maxBlockBytes {
		arena = make([]byte, 0, min(2*cap(arena)+4*maxBlockBytes, maxArenaBytes))
	}
	start, samples, columns := len(arena), (*[column.MaxLen]sample)(t.tail), 3
	if t.HasVelocity {
		columns = 6
	} else if t.HasViewTick {
		columns = 4
	}
	var frames, afters [column.MaxLen]int64
	var xs, ys, zs [column.MaxLen]float64
	for i := range samples {
		s := &samples[i]
		frames[i], afters[i], xs[i], ys[i], zs[i] = s.frame, s.after, s.floats[0], s.floats[1], s.floats[2]
	}
	arena = column.AppendInts(column.AppendInts(append(arena, byte(columns)), frames[:]), afters[:])
	arena = column.AppendFloats(column.AppendFloats(column.AppendFloats(arena, xs[:]), ys[:]), zs[:])
	for c := 3; c < columns; c++ {
		for i := range samples {
			xs[i] = samples[i].floats[c]
		}
		arena = column.AppendFloats(arena, xs[:])
	}
	t.blocks, t.tail = append(t.blocks, arena[start:]), t.tail[:0]
	return arena
}

// A Batch is some consecutive samples of a track. Only the first Len of each column count.
type Batch struct {
	Len     int
	Frame   [column.MaxLen]int64 // the sample's place in Log.Frames, which has its tick
	After   [column.MaxLen]int64 // microseconds since that frame's time
	X, Y, Z [column.MaxLen]float64

	// Extra is a server's velocity, or in its first column a client's view tick.
	// That column is NaN where the sample had neither.
	Extra [3][column.MaxLen]float64
}

// Stamp returns the stamp of sample i of a batch of the log's.
func (l *Log) Stamp(b *Batch, i int) Stamp {
	frame := &l.Frames[b.Frame[i]]
	return Stamp{frame.Time + b.After[i], frame.Tick, frame.Seq}
}

// Batches returns how many batches the track has.
func (t *Track) Batches() int { return (t.Len() + column.MaxLen - 1) / column.MaxLen }

// Load unpacks the nth batch into b.
func (t *Track) Load(n int, b *Batch) {
	if n == len(t.blocks) {
		b.Len = len(t.tail)
		for i := range t.tail {
			s := &t.tail[i]
			b.Frame[i], b.After[i] = s.frame, s.after
			b.X[i], b.Y[i], b.Z[i] = s.floats[0], s.floats[1], s.floats[2]
			b.Extra[0][i], b.Extra[1][i], b.Extra[2][i] = s.floats[3], s.floats[4], s.floats[5]
		}
		return
	}
	b.Len = column.MaxLen
	columns, src := int(t.blocks[n][0]), t.blocks[n][1:]
	src = column.Ints(b.After[:], column.Ints(b.Frame[:], src))
	all := [...]*[column.MaxLen]float64{&b.X, &b.Y, &b.Z, &b.Extra[0], &b.Extra[1], &b.Extra[2]}
	for _, floats := range all[:columns] {
		src = column.Floats(floats[:], src)
	}
	if columns == 3 {
		b.Extra[0] = absentColumn
	}
}

var absentColumn = [column.MaxLen]float64(slices.Repeat([]float64{math.NaN()}, column.MaxLen))

// Extends reports whether l holds all the samples of other, as a copy of it
// does, or the whole of which other was cut short.
func (l *Log) Extends(other *Log) bool {
	if l.Samples < other.Samples {
		return false
	}
	var whole, part Batch
	for _, theirs := range other.Tracks {
		ours := l.byKey[theirs.Key]
		if ours == nil || ours.Len() < theirs.Len() {
			return false
		}
		for n := range theirs.Batches() {
			ours.Load(n, &whole)
			theirs.Load(n, &part)
			for i := range part.Len {
				if a, b := l.Stamp(&whole, i), other.Stamp(&part, i); a.Time != b.Time || a.Tick != b.Tick ||
					whole.X[i] != part.X[i] || whole.Y[i] != part.Y[i] || whole.Z[i] != part.Z[i] {
					return false
				}
			}
		}
	}
	for flow, theirs := range other.Packets {
		ours := l.Packets[flow]
		if ours == nil || len(*ours) < len(*theirs) || !slices.Equal((*ours)[:len(*theirs)], *theirs) {
			return false
		}
	}
	return true
}
