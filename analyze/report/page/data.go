package page

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"strconv"

	"github.com/disparity/disparity/analyze/internal/plain"
)

// JSON writes value indented. Characters that could drive a terminal are
// written as JSON escapes, so a parser gets every name back as it was.
func JSON(w io.Writer, value any) error {
	data, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return fmt.Errorf("encode the result: %w", err)
	}
	var out bytes.Buffer
	for _, r := range string(data) {
		if r != '\n' && plain.Unsafe(r) {
			fmt.Fprintf(&out, `\u%04x`, r)
		} else {
			out.WriteRune(r)
		}
	}
	out.WriteByte('\n')
	_, err = out.WriteTo(w)
	return err
}

// CSV writes the rows, of which the first is the header. Text that a
// spreadsheet would run as a formula gets an apostrophe before it.
func CSV(w io.Writer, rows [][]string) error {
	safe := make([][]string, len(rows))
	for r, row := range rows {
		for _, cell := range row {
			safe[r] = append(safe[r], plain.Cell(cell))
		}
	}
	return csv.NewWriter(w).WriteAll(safe)
}

// Field returns x in full for a CSV file, or an empty field if it is not known.
func Field(x *float64) string {
	if !plain.Known(x) {
		return ""
	}
	return strconv.FormatFloat(*x, 'g', -1, 64)
}
