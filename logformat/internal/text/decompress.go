package text

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

// Limits on compressed input. Logs shrink 5 to 50 times.
const (
	maxUnpackedBytes = 256 << 30
	maxRatio         = 1000
	ratioFreeBytes   = 64 << 20 // the ratio is not judged below this size
	maxZstdWindow    = 128 << 20
)

// ErrCutOff says that a compressed stream stops early. What came before is sound.
var ErrCutOff = errors.New("the compressed stream is cut off here")

// An unpacker decompresses a stream within the limits.
type unpacker struct {
	packed   *unpadded
	stream   io.Reader
	unpacked int64
}

// decompress returns the content of r, unpacked if it starts like gzip or
// zstd, and a function that frees the decoder.
func decompress(r *bufio.Reader) (content io.Reader, release func(), err error) {
	magic, _ := r.Peek(4) // a failure shows again on the first read
	u := &unpacker{packed: &unpadded{r: r}}
	switch {
	case bytes.HasPrefix(magic, []byte{0x1f, 0x8b}):
		if u.stream, err = gzip.NewReader(u.packed); err != nil {
			return nil, nil, u.explain(err)
		}
		return u, func() {}, nil
	case isZstd(magic):
		z, err := zstd.NewReader(u.packed, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindow))
		if err != nil {
			return nil, nil, u.explain(err)
		}
		u.stream = z
		return u, z.Close, nil
	}
	return r, func() {}, nil
}

// isZstd recognises a frame, or the skippable frame with which pzstd begins (RFC 8878).
func isZstd(magic []byte) bool {
	return string(magic) == "\x28\xb5\x2f\xfd" || len(magic) == 4 && magic[0]>>4 == 5 && string(magic[1:]) == "\x2a\x4d\x18"
}

func (u *unpacker) Read(p []byte) (int, error) {
	n, err := u.stream.Read(p)
	u.unpacked += int64(n)
	switch {
	case u.unpacked > maxUnpackedBytes:
		return 0, fmt.Errorf("unpacks to more than the limit of %d GiB; split the log", maxUnpackedBytes>>30)
	case u.unpacked > ratioFreeBytes && u.unpacked/maxRatio > u.packed.count:
		return 0, fmt.Errorf("unpacks to more than the limit of %d times its size; if it really is a log, unpack it first", maxRatio)
	case err == nil || errors.Is(err, io.EOF):
		return n, err
	}
	return n, u.explain(err)
}

// explain tells a stream that merely stops from one whose content is in doubt.
func (u *unpacker) explain(err error) error {
	switch {
	case u.packed.err != nil && !errors.Is(u.packed.err, io.EOF):
		return u.packed.err
	case errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, gzip.ErrHeader), errors.Is(err, zstd.ErrMagicMismatch):
		return ErrCutOff
	case errors.Is(err, zstd.ErrWindowSizeExceeded), errors.Is(err, zstd.ErrDecoderSizeExceeded):
		return fmt.Errorf("needs a zstd window over the limit of %d MiB; unpack it first", maxZstdWindow>>20)
	}
	return fmt.Errorf("the compressed data is damaged (%w), so its numbers cannot be trusted; copy the file again", err)
}

// maxFinalZeros is more zero bytes than any gzip or zstd stream ends in.
const maxFinalZeros = 16

// unpadded drops the run of zero bytes that a crash leaves at the end of a
// file, which a decoder would turn into text that nobody wrote.
type unpadded struct {
	r     *bufio.Reader
	zeros int64 // read, and still to be handed on
	count int64 // bytes handed on
	err   error
}

func (u *unpadded) Read(p []byte) (n int, err error) {
	for n == 0 && len(p) > 0 {
		switch {
		case u.zeros > 0:
			n = int(min(u.zeros, int64(len(p))))
			clear(p[:n])
			u.zeros -= int64(n)
		case u.err != nil:
			return 0, u.err
		default:
			var read int
			read, u.err = u.r.Read(p)
			if n = len(bytes.TrimRight(p[:read], "\x00")); n < read {
				u.finishRun(int64(read - n))
			}
		}
	}
	u.count += int64(n)
	return n, nil
}

// finishRun reads to the end of a run of zeros, and keeps it unless it is padding.
func (u *unpadded) finishRun(zeros int64) {
	for u.err == nil {
		var b byte
		if b, u.err = u.r.ReadByte(); u.err != nil {
			break
		}
		if b != 0 {
			u.zeros, u.err = zeros, u.r.UnreadByte()
			return
		}
		zeros++
	}
	if zeros <= maxFinalZeros {
		u.zeros = zeros
	}
}
