package store

import (
	"slices"

	"github.com/disparity/disparity/analyze/internal/column"
)

const (
	intColumns   = 3 // time, tick, frame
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
	Stamp
	floats [floatColumns]float64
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

// add appends a sample. Blocks are cut from arena, whose rest it returns.
func (t *Track) add(s *sample, arena []byte) []byte {
	if len(t.tail) == 8 {
		t.tail = slices.Grow(t.tail, 24)
	} else if len(t.tail) == 32 {
		t.tail = slices.Grow(t.tail, column.MaxLen-32)
	}
	t.tail = append(t.tail, *s)
	if len(t.tail) < column.MaxLen {
		return arena
	}
	if cap(arena)-len(arena) < maxBlockBytes {
		arena = make([]byte, 0, min(2*cap(arena)+4*maxBlockBytes, maxArenaBytes))
	}
	start := len(arena)
	arena = pack(arena, (*[column.MaxLen]sample)(t.tail))
	t.blocks = append(t.blocks, arena[start:])
	t.tail = t.tail[:0]
	return arena
}

func pack(dst []byte, samples *[column.MaxLen]sample) []byte {
	var ints [intColumns][column.MaxLen]int64
	var floats [floatColumns][column.MaxLen]float64
	for i := range samples {
		s := &samples[i]
		ints[0][i], ints[1][i], ints[2][i] = s.Time, int64(s.Tick), s.Seq
		floats[0][i], floats[1][i], floats[2][i] = s.floats[0], s.floats[1], s.floats[2]
		floats[3][i], floats[4][i], floats[5][i] = s.floats[3], s.floats[4], s.floats[5]
	}
	for c := range ints {
		dst = column.AppendInts(dst, ints[c][:])
	}
	for c := range floats {
		dst = column.AppendFloats(dst, floats[c][:])
	}
	return dst
}

// A Batch is some consecutive samples of a track. Only the first Len of each column count.
type Batch struct {
	Len             int
	Time, Tick, Seq [column.MaxLen]int64
	X, Y, Z         [column.MaxLen]float64

	// Extra is a server's velocity, or in its first column a client's view tick.
	// That column is NaN where the sample had neither.
	Extra [3][column.MaxLen]float64
}

// Stamp returns the stamp of sample i.
func (b *Batch) Stamp(i int) Stamp { return Stamp{b.Time[i], Tick(b.Tick[i]), b.Seq[i]} }

// Batches returns how many batches the track has.
func (t *Track) Batches() int { return (t.Len() + column.MaxLen - 1) / column.MaxLen }

// Load unpacks the nth batch into b.
func (t *Track) Load(n int, b *Batch) {
	if n == len(t.blocks) {
		b.Len = len(t.tail)
		for i := range t.tail {
			s := &t.tail[i]
			b.Time[i], b.Tick[i], b.Seq[i] = s.Time, int64(s.Tick), s.Seq
			b.X[i], b.Y[i], b.Z[i] = s.floats[0], s.floats[1], s.floats[2]
			b.Extra[0][i], b.Extra[1][i], b.Extra[2][i] = s.floats[3], s.floats[4], s.floats[5]
		}
		return
	}
	b.Len = column.MaxLen
	src := column.Ints(b.Time[:], t.blocks[n])
	src = column.Ints(b.Tick[:], src)
	src = column.Ints(b.Seq[:], src)
	src = column.Floats(b.X[:], src)
	src = column.Floats(b.Y[:], src)
	src = column.Floats(b.Z[:], src)
	src = column.Floats(b.Extra[0][:], src)
	if t.HasVelocity {
		src = column.Floats(b.Extra[1][:], src)
		column.Floats(b.Extra[2][:], src)
	}
}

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
				if whole.Time[i] != part.Time[i] || whole.Tick[i] != part.Tick[i] ||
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
