package logformat

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
)

// readTable returns each row as text, then each skipped line.
func readTable(content string) (rows []string, err error) {
	t, err := NewTableReader(strings.NewReader(content), "f",
		Column{Name: "disparity", Numeric: true}, Column{Name: "client"}, Column{Name: "acceleration", Numeric: true, Optional: true})
	if err != nil {
		return nil, err
	}
	for t.Next() {
		row := fmt.Sprint(t.Line(), ": ", t.Number(0), " ", t.Text(1))
		if t.Has(2) {
			row += fmt.Sprint(" ", t.Number(2))
		}
		rows = append(rows, row)
	}
	_, skips := t.Skipped()
	for _, skip := range skips {
		rows = append(rows, skip.Error())
	}
	return rows, errors.Join(t.Err(), t.Close())
}

func TestTableReader(t *testing.T) {
	for content, want := range map[string][]string{
		"disparity,client\n0.5,a\n1.25,b":                                 {"2: 0.5 a", "3: 1.25 b"},
		gzipped(t, "disparity,client,acceleration\n0.5,a,\n"):             {"2: 0.5 a"},
		"Disparity\n\nClient;Note;Acceleration;DISPARITY\n7;x;−2;1,250\n": {"4: 1.25 7 -2"},
		"disparity,client\nnan,a\n1,NA\n2,b\n":                            {"4: 2 b", `f:2: disparity "nan" is not a finite number`, "f:3: the row has no client"},
		"client,disparity\na,1\nTotal,1\n":                                {"2: 1 a", "f:3: a row of totals is not data"},
	} {
		if got, err := readTable(content); err != nil || !slices.Equal(got, want) {
			t.Errorf("%q: got %q and error %v, want %q", content, got, err, want)
		}
	}
}

func TestTableReaderRefuses(t *testing.T) {
	for content, want := range map[string]string{
		"":                             "no column named disparity or client",
		"disparity,player\n1,a\n":      "no column named client; start the table with a row that names disparity, client",
		"disparity,client,Client\n":    "f:1: two columns are named client",
		"disparity;client\n1.234;a\n":  `f:2: disparity "1.234" could have`,
		"disparity,client\n1,25,a\n":   "decimal comma",
		"PK\x03\x04disparity,client\n": "save it as CSV",
	} {
		_, err := readTable(content)
		wantError(t, err, want)
	}
}
