package logformat

import (
	"bytes"
	"compress/gzip"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

// packed compresses each part and flushes after it.
func packed(t testing.TB, w compressor, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if _, err := io.WriteString(w, part); err != nil {
			t.Fatal(err)
		}
		if err := w.Flush(); err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
}

func gzipped(t testing.TB, parts ...string) string {
	var b bytes.Buffer
	packed(t, gzip.NewWriter(&b), parts...)
	return b.String()
}

func zstdPacked(t testing.TB, parts ...string) string {
	var b bytes.Buffer
	w, err := zstd.NewWriter(&b, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithWindowSize(64<<10), zstd.WithEncoderConcurrency(1))
	if err != nil {
		t.Fatal(err)
	}
	packed(t, w, parts...)
	return b.String()
}

func encoded(t testing.TB, e encoding.Encoding, s string) string {
	out, err := e.NewEncoder().String(s)
	if err != nil {
		t.Fatal(err)
	}
	return out
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	powerShell := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	for _, name := range []string{"version1.jsonl", "version1.csv"} {
		clean := sampleFile(t, name)
		crlf := strings.ReplaceAll(clean, "\n", "\r\n")
		for variant, content := range map[string]string{
			"CRLF":            crlf,
			"CR":              strings.ReplaceAll(clean, "\n", "\r"),
			"CRCRLF":          strings.ReplaceAll(clean, "\n", "\r\r\n"),
			"mixed line ends": strings.Replace(strings.Replace(clean, "\n", "\r", 3), "\n", "\r\n", 3),
			"byte-order mark": "\ufeff" + clean,
			"blank lines":     "\n" + strings.ReplaceAll(clean, "\n", " \n\n \t\n"),
			"no last end":     strings.TrimSuffix(clean, "\n"),
			"DOS end mark":    crlf + "\x1a",
			"Markdown fence":  "```\n" + clean + "```\n",
			"UTF-16":          encoded(t, powerShell, crlf),
			"UTF-16 unmarked": encoded(t, unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), clean),
			"UTF-16 big":      encoded(t, unicode.UTF16(unicode.BigEndian, unicode.UseBOM), clean),
			"UTF-32":          encoded(t, utf32.UTF32(utf32.LittleEndian, utf32.UseBOM), clean),
			"gzip":            gzipped(t, clean),
			"gzip members":    gzipped(t, clean[:500]) + gzipped(t, clean[500:]) + gzipped(t),
			"gzip of UTF-16":  gzipped(t, encoded(t, powerShell, crlf)),
			"zstd":            zstdPacked(t, clean),
			"zstd frames":     "\x50\x2a\x4d\x18\x01\x00\x00\x00!" + zstdPacked(t, clean[:500]) + zstdPacked(t, clean[500:]),
		} {
			t.Run(name+"/"+variant, func(t *testing.T) {
				got := readText(content)
				wantClean(t, got, version1Records)
				trickled := readFrom(iotest.OneByteReader(strings.NewReader(content)), "f")
				if wantClean(t, trickled, version1Records); !slices.Equal(got.lines, trickled.lines) {
					t.Errorf("lines %v, but %v when read byte by byte", got.lines, trickled.lines)
				}
			})
		}
	}
}

func TestArrayWithARecordOnEachLine(t *testing.T) {
	lines := strings.Split(strings.TrimSpace(sampleFile(t, "version1.jsonl")), "\n")
	wantClean(t, readText("[\n  "+strings.Join(lines, ",\n  ")+"\n]\n"), version1Records)
}

// Wherever a crash cuts a file, and whatever zeros it leaves, what is read is the start of the log.
func TestCrashesNeverInventARecord(t *testing.T) {
	const samples = "t_us,entity,x,y\n1000,p1,12.25,-3.125\n2000,p12,13.5,14.75\n3000,p1,15.25,100.5\n4000,p1,2,1000\n"
	for _, clean := range []string{sampleFile(t, "version1.jsonl"), samples} {
		want, lines := readText(clean).records, strings.SplitAfter(clean, "\n")
		for name, content := range map[string]string{"plain": clean, "gzip": gzipped(t, lines...), "zstd": zstdPacked(t, lines...)} {
			kept := 0
			for size := 1; size < len(content); size += 1 + len(content)/200 {
				got, padded := readText(content[:size]), readText(content[:size]+strings.Repeat("\x00", 100))
				if kept == 0 && len(got.records) == 0 {
					continue // the header may be incomplete
				}
				wantRecords(t, got, want[:len(got.records)])
				wantRecords(t, padded, want[:len(padded.records)])
				if len(got.records) < kept || len(padded.records) < kept-1 || name != "plain" && got.skipped != 1 || padded.skipped == 0 {
					t.Fatalf("%s cut at %d: %d records after %d (%d with zeros), skipped %q", name, size, len(got.records), kept, len(padded.records), got.skips)
				}
				kept = len(got.records)
			}
			if kept < len(want)-1 {
				t.Errorf("%s: only %d of %d records survive a late cut", name, kept, len(want))
			}
		}
	}
}

func TestMegabytesOfZerosAreOneSkippedLine(t *testing.T) {
	got := readText(sampleFile(t, "version1.jsonl") + strings.Repeat("\x00", 3<<20))
	if wantRecords(t, got, version1Records); got.skipped != 1 || !strings.Contains(got.skips[0], "f:20: the line holds zero bytes") {
		t.Errorf("skipped %q", got.skips)
	}
}

func TestDamagedCompressionIsAnError(t *testing.T) {
	clean := sampleFile(t, "version1.jsonl")
	for _, content := range []string{gzipped(t, clean), zstdPacked(t, clean)} {
		damaged := []byte(content)
		damaged[len(damaged)-2] ^= 1
		wantError(t, readText(string(damaged)).err, "the compressed data is damaged")
	}
}

func TestCompressionBombIsRefused(t *testing.T) {
	zeros := zstdPacked(t, strings.Repeat("\x00", 1<<20))
	got := readText(zstdPacked(t, aliceHeader) + strings.Repeat(zeros, 1000))
	wantError(t, got.err, "limit of 1000 times its size")
}
