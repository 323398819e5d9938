// Package text turns a file, however it is compressed and encoded, into lines of UTF-8.
package text

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
)

const (
	// MaxLineBytes limits the length of a line, its end included.
	MaxLineBytes = 1 << 20

	// Slack is how many bytes a parser may load past the last line of a Window.
	Slack = 32

	chunkBytes      = 128 << 10 // small enough to stay in the processor's cache
	firstChunkBytes = 4 << 10
	lookaheadBytes  = 64 << 10
)

// ErrLongLine says that a line is longer than MaxLineBytes.
var ErrLongLine = fmt.Errorf("the line is longer than the limit of %d MiB; write one record a line", MaxLineBytes>>20)

// Lines reads a text in blocks of whole lines, which end in LF, CRLF or CR.
type Lines struct {
	source  io.Reader
	release func()

	buf       []byte // the text read so far, with Slack to spare in its capacity
	pos, end  int    // the unread whole lines in buf
	number    int    // lines consumed
	bytesRead int    // counted only up to chunkBytes

	unterminated bool  // the text's last line had no end, and was given one
	err          error // why there is nothing more to read
}

// Open detects the compression and encoding of r from its content.
func Open(r io.Reader) (*Lines, error) {
	content, release, err := decompress(bufio.NewReader(sticky(r)))
	if err != nil {
		return nil, err
	}
	return &Lines{source: decode(bufio.NewReader(sticky(content))), release: release}, nil
}

// sticky makes r repeat its first error, which bufio.Reader.Peek would use up.
func sticky(r io.Reader) io.Reader { return &stickyReader{r: r} }

type stickyReader struct {
	r   io.Reader
	err error
}

func (s *stickyReader) Read(p []byte) (n int, err error) {
	if s.err == nil {
		n, s.err = s.r.Read(p)
	}
	return n, s.err
}

// Close frees the decoder and ends the text.
func (l *Lines) Close() {
	l.release()
	*l = Lines{release: func() {}, number: l.number, err: io.EOF}
}

// Number returns how many lines have been consumed.
func (l *Lines) Number() int { return l.number }

// Err returns why the lines ran out, or nil at the proper end of the text.
func (l *Lines) Err() error {
	if errors.Is(l.err, io.EOF) {
		return nil
	}
	return l.err
}

// AtEnd reports whether the last line has been consumed.
func (l *Lines) AtEnd() bool { return l.pos == l.end && l.err != nil }

// Unterminated reports whether the line just consumed is the last and had no line end.
func (l *Lines) Unterminated() bool { return l.unterminated && l.pos == l.end }

// Window returns unread whole lines, none only at the end of the text. They
// have Slack to spare in their capacity, and are valid until more is read.
func (l *Lines) Window() []byte {
	if l.pos == l.end {
		l.fill()
	}
	return l.buf[l.pos:l.end]
}

// Ahead is like Window, but returns at least 64 KiB if the text has that much.
func (l *Lines) Ahead() []byte {
	if l.end-l.pos < lookaheadBytes {
		l.fill()
	}
	return l.buf[l.pos:l.end]
}

// Unfinished returns what has been read beyond the last whole line.
func (l *Lines) Unfinished() []byte { return l.buf[l.end:] }

// Consume moves past size bytes of the window, which hold that many lines.
func (l *Lines) Consume(size, lines int) {
	l.pos += size
	l.number += lines
}

// Next consumes a line and returns it without its end.
func (l *Lines) Next() (line []byte, ok bool) {
	window := l.Window()
	if len(window) == 0 {
		return nil, false
	}
	line, size := Cut(window)
	l.Consume(size, 1)
	return line, true
}

// Each yields the lines of a window without their ends.
func Each(window []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for len(window) > 0 {
			line, size := Cut(window)
			if !yield(line) {
				return
			}
			window = window[size:]
		}
	}
}

// Cut returns the first line of b, and its size with the line end.
func Cut(b []byte) (line []byte, size int) {
	// Short stretches, or the line end that a file lacks is sought in all of b for each line.
	const stretch = 256
	for from := 0; from < len(b); from += stretch {
		part := b[from:min(from+stretch, len(b))]
		at := bytes.IndexByte(part, '\n')
		if at >= 0 {
			part = part[:at]
		}
		if cr := bytes.IndexByte(part, '\r'); cr >= 0 {
			at = cr
		}
		if at >= 0 {
			return b[:from+at], from + at + endSize(b[from+at:])
		}
	}
	return b, len(b)
}

// endSize returns the size of the line end with which b starts.
func endSize(b []byte) int {
	switch {
	case bytes.HasPrefix(b, []byte("\r\n")):
		return 2
	case bytes.HasPrefix(b, []byte("\r\r\n")): // CRLF written in text mode on Windows
		return 3
	}
	return 1
}

// fill reads until the lookahead is full or the text ends.
func (l *Lines) fill() {
	if l.err != nil {
		return
	}
	l.buf = l.buf[:copy(l.buf, l.buf[l.pos:])]
	l.pos, l.end = 0, l.end-l.pos
	for l.err == nil && l.end < lookaheadBytes {
		l.readChunk()
	}
	stopped := errors.Is(l.err, io.EOF) || errors.Is(l.err, ErrCutOff)
	if stopped && l.end < len(l.buf) {
		l.unterminated = l.buf[len(l.buf)-1] != '\r'
		l.buf = append(l.buf, '\n')
		l.end = len(l.buf)
	}
}

func (l *Lines) readChunk() {
	// Chunks start small, for small files. They never pass the limit, so
	// that no longer line can become whole.
	room := min(firstChunkBytes+l.bytesRead, chunkBytes, MaxLineBytes-len(l.Unfinished()))
	if room == 0 {
		l.err = ErrLongLine
		return
	}
	start := len(l.buf)
	l.buf = slices.Grow(l.buf, room+1+Slack)
	var n int
	n, l.err = l.source.Read(l.buf[start : start+room])
	l.buf, l.bytesRead = l.buf[:start+n], min(l.bytesRead+n, chunkBytes)

	// A crash can leave any number of zero bytes. One is enough to report.
	if kept := len(bytes.TrimRight(l.buf, "\x00")); kept < len(l.buf) {
		l.buf = l.buf[:kept+1]
	}
	// A CR among the last two bytes may be the start of a longer line end.
	from := max(l.end, min(start, len(l.buf))-2)
	if at := bytes.LastIndexByte(l.buf[from:], '\n'); at >= 0 {
		l.end = from + at + 1
	} else if at := bytes.LastIndexByte(l.buf[from:max(from, len(l.buf)-2)], '\r'); at >= 0 {
		l.end = from + at + 1
	}
}
