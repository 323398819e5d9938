package logformat

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

func TestWriterSpellsTheFormat(t *testing.T) {
	var out bytes.Buffer
	w, err := NewWriter(&out, Header{Session: "run-7", Node: "alice", Role: RoleClient, Unit: "m", TickRate: 64, ReferenceClock: true})
	if err != nil {
		t.Fatal(err)
	}
	for _, r := range []Record{
		{Type: Sync, HasTime: true, TimeMicros: 12, OffsetMicros: 1798193938000000, RTTMicros: 310},
		{HasTime: true, TimeMicros: 15, HasTick: true, Tick: 96, Entity: "p2", X: 1.5, Z: -0.025, Method: "kalman", Own: true},
		{HasTick: true, Entity: "a\"b\n\xff", X: math.NaN(), Y: 1e-9},
		{Type: End, HasTime: true},
	} {
		if err := w.Write(&r); err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	want := `{"format":"disparity","version":1,"session":"run-7","node":"alice","role":"client","unit":"m","tick_rate":64,"clock":"reference"}
{"type":"sync","t_us":12,"offset_us":1798193938000000,"rtt_us":310}
{"t_us":15,"tick":96,"entity":"p2","x":1.5,"y":0,"z":-0.025,"method":"kalman","own":true}
{"tick":0,"entity":"a\"b\u000a` + "\ufffd" + `","x":"nan","y":1e-09,"z":0}
{"type":"end","t_us":0}
`
	if out.String() != want {
		t.Errorf("got\n%swant\n%s", &out, want)
	}
}

func TestWrittenNumbersReadBackExactly(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for i := range 50_000 {
		x := random.NormFloat64() * math.Pow(10, float64(random.IntN(24)-9))
		if i%2 == 0 {
			scale := math.Pow(10, float64(random.IntN(8)))
			x = math.Round(x*scale) / scale
		}
		text := strings.TrimPrefix(string(jsonLine(nil).number("x", x)), `,"x":`)
		if back, err := strconv.ParseFloat(text, 64); err != nil || back != x || !json.Valid([]byte(text)) {
			t.Fatalf("%v was written as %s", x, text)
		}
	}
}

func TestWriterRefusesWhatCouldNotBeRead(t *testing.T) {
	for want, h := range map[string]Header{"node name": {Role: RoleClient}, "role": {Node: "a", Role: "spectator"}} {
		if _, err := NewWriter(io.Discard, h); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: got %v, want a complaint about the %s", h, err, want)
		}
	}
	w, err := NewWriter(io.Discard, Header{Node: "a", Role: RoleClient})
	if err != nil {
		t.Fatal(err)
	}
	if err := w.Write(&Record{Entity: "p"}); err == nil {
		t.Error("a record with neither time nor tick was accepted")
	}
}

func TestCreateNeverOverwrites(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.jsonl")
	if err := os.WriteFile(path, []byte("precious"), 0o600); err != nil {
		t.Fatal(err)
	}
	_, err := Create(path, Header{Node: "a", Role: RoleClient})
	if kept, _ := os.ReadFile(path); !errors.Is(err, fs.ErrExist) || string(kept) != "precious" {
		t.Errorf("got %v, and the file holds %q", err, kept)
	}
}

func TestFlushedRecordsSurviveACrash(t *testing.T) {
	for name, magic := range map[string]string{"a.jsonl": "{", "a.jsonl.gz": "\x1f\x8b", "a.jsonl.zst": "\x28\xb5"} {
		path := filepath.Join(t.TempDir(), "new folder", name)
		w, err := Create(path, Header{Node: "a", Role: RoleClient})
		if err != nil {
			t.Fatal(err)
		}
		flushErr := errors.Join(w.Write(&Record{HasTick: true, Entity: "p", X: 7}), w.Flush())
		left, readErr := os.ReadFile(path) // as a crash would leave it
		if err := errors.Join(flushErr, readErr, w.Close()); err != nil {
			t.Fatal(err)
		}
		if !bytes.HasPrefix(left, []byte(magic)) {
			t.Errorf("%s starts with %q", name, left[:2])
		}
		r, err := NewReader(bytes.NewReader(left), name)
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		if !r.Next() || r.Record().X != 7 {
			t.Errorf("%s: the flushed record is gone: %v", name, r.Err())
		}
		if err := r.Close(); err != nil {
			t.Error(err)
		}
	}
}
