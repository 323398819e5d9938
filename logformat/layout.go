package logformat

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/disparity/disparity/logformat/internal/jsonline"
	"github.com/disparity/disparity/logformat/internal/number"
)

// layouts is the fast parser. A program writes its lines in a few layouts:
// fixed text (keys, punctuation, spaces, the line end) with values between.
// Each line that the general parser accepts is added to a tree of them, so
// later lines are read by comparing the fixed text sixteen bytes at a time.
// What is fixed need not be understood again, and whatever does not match,
// down to a name not seen before, is left to the general parser.
type layouts struct {
	root  *step
	steps int
}

// A step is a piece of fixed text and the value that follows it.
type step struct {
	text, mask [2]uint64
	size       int
	action     action

	// Where the value goes, in the Reader's record.
	integer *int64
	real    *float64
	name    *string
	names   *nameTable

	ending ending
	next   *step // the first thing to try after this step
	other  *step // what to try instead of this step
}

// An action is what a step does after its fixed text.
type action uint8

const (
	readReal action = iota
	readInteger
	readCount
	readQuotedName
	readBareName
	skipValue
	readNothing // more fixed text follows
	endLine
)

const stepBytes = 16

// An ending is what a whole layout says about its record.
type ending struct {
	recordType                                           Type
	hasTime, hasTick, hasViewTick, hasVelocity, own, hit bool
	dir                                                  Direction
	method                                               string // the default, if the line has none
}

// parse reads the first line of window into rec, the record that the steps
// point into, and returns the line's size. It returns 0 if no layout fits.
func (l *layouts) parse(window []byte, rec *Record) int {
	if len(window) == 0 {
		return 0
	}
	// No step goes past the line end, but loads do, into the window's slack.
	b := window[:cap(window)]
	*rec = Record{}
	for s, at := l.root, 0; s != nil; {
		text := b[at : at+stepBytes]
		if (binary.LittleEndian.Uint64(text)^s.text[0])&s.mask[0]|(binary.LittleEndian.Uint64(text[8:])^s.text[1])&s.mask[1] != 0 {
			s = s.other
			continue
		}
		start := at + s.size
		end := start
		switch s.action {
		case readReal:
			var value float64
			if value, end = number.Float(b, start); math.Abs(value) > number.MaxReal {
				return 0
			}
			*s.real = value
		case readInteger:
			*s.integer, end = readSigned(b, start)
		case readCount:
			*s.integer, end = number.Digits(b, start)
		case readQuotedName:
			end = s.recall(b, start, quoteAt(b, start, len(window)))
		case readBareName:
			_, end = number.Digits(b, start)
			end = s.recall(b, start, end)
		case skipValue:
			end = jsonline.ValueEnd(window, start)
		case readNothing:
			s, at = s.next, start
			continue
		case endLine:
			s.ending.apply(rec)
			return start
		}
		if end == start {
			s = s.other // the value has another form, which leaves its field zero
		} else {
			s, at = s.next, end
		}
	}
	return 0
}

func readSigned(b []byte, start int) (value int64, end int) {
	if b[start] != '-' {
		return number.Digits(b, start)
	}
	if value, end = number.Digits(b, start+1); end == start+1 {
		return 0, start
	}
	return -value, end
}

// quoteAt returns the place of the next quotation mark before limit, or start if there is none near.
func quoteAt(b []byte, start, limit int) int {
	const everyByte = 0x0101010101010101
	word := binary.LittleEndian.Uint64(b[start:start+8]) ^ '"'*everyByte
	if zeros := (word - everyByte) &^ word & (0x80 * everyByte); zeros != 0 {
		return start + bits.TrailingZeros64(zeros)>>3
	}
	return start + max(0, bytes.IndexByte(b[start:min(limit, start+maxNameBytes+1)], '"'))
}

// recall stores the name at b[start:end] and returns end, or start if the name is new.
func (s *step) recall(b []byte, start, end int) int {
	name, ok := s.names.recall(b[start:end])
	if !ok {
		return start
	}
	*s.name = name
	return end
}

func (e *ending) apply(rec *Record) {
	rec.Type, rec.Own, rec.Hit = e.recordType, e.own, e.hit
	rec.HasTime, rec.HasTick, rec.HasViewTick, rec.HasVelocity = e.hasTime, e.hasTick, e.hasViewTick, e.hasVelocity
	if e.dir != "" {
		rec.Dir = e.dir
	}
	if e.method != "" {
		rec.Method = e.method
	}
}
