package text

import (
	"bufio"
	"bytes"
	"io"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	utf16 "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

// decode returns r as UTF-8. A byte-order mark stays, for Trim to remove:
// joined files have one in the middle too.
func decode(r *bufio.Reader) io.Reader {
	head, _ := r.Peek(4) // a failure shows again on the first read
	if len(head) < 4 {
		return r
	}
	// Without a mark, two ASCII characters give UTF-16 away.
	switch s := string(head); {
	case s == "\xff\xfe\x00\x00":
		return utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM).NewDecoder().Reader(r)
	case s == "\x00\x00\xfe\xff":
		return utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM).NewDecoder().Reader(r)
	case s[:2] == "\xff\xfe", s[0] != 0 && s[1] == 0 && s[2] != 0 && s[3] == 0:
		return utf16.UTF16(utf16.LittleEndian, utf16.IgnoreBOM).NewDecoder().Reader(r)
	case s[:2] == "\xfe\xff", s[0] == 0 && s[1] != 0 && s[2] == 0 && s[3] != 0:
		return utf16.UTF16(utf16.BigEndian, utf16.IgnoreBOM).NewDecoder().Reader(r)
	}
	return r
}

// Trim removes white space, byte-order marks and DOS's end-of-file mark from both ends of b.
func Trim(b []byte) []byte {
	if n := len(b); n == 0 || isVisibleASCII(b[0]) && isVisibleASCII(b[n-1]) {
		return b
	}
	return bytes.TrimFunc(b, func(r rune) bool { return unicode.IsSpace(r) || r == '\ufeff' || r == '\x1a' })
}

func isVisibleASCII(c byte) bool { return '!' <= c && c <= '~' }

// String returns b as valid UTF-8. Anything else is taken for Windows-1252,
// in which spreadsheets save. Different bytes stay different text even if
// that guess is wrong.
func String(b []byte) string {
	if utf8.Valid(b) {
		return string(b)
	}
	var s strings.Builder
	for _, c := range b {
		r := charmap.Windows1252.DecodeByte(c)
		if r == utf8.RuneError {
			r = rune(c)
		}
		s.WriteRune(r)
	}
	return s.String()
}

// Excerpt shortens b for a message.
func Excerpt(b []byte) string {
	const most = 40
	if runes := []rune(String(b)); len(runes) > most {
		return string(runes[:most]) + "…"
	}
	return String(b)
}
