package wire

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"hash/crc32"
	"math"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/disparity/disparity/cmd/internal/game/world"
)

const key Key = 0xfeedbeef

// largest returns every kind of message at its greatest size.
func largest() []Message {
	snapshot := &Snapshot{Header: Header{1, 2, 3}, Tick: 65535, Starved: 4, Own: world.Spawn(1, "a", 2), Health: 5}
	for id := range uint8(world.MaxPlayers - 1) {
		snapshot.Entities = append(snapshot.Entities, Entity{id, 15, Pair{-1, 2}, Pair{3, -4}, Pair{-32768, 32767}, true, world.Patrol{Route: 3, Leg: 11, Pace: 50}})
	}
	for range MaxImpacts {
		snapshot.Impacts = append(snapshot.Impacts, Impact{1, 2, world.Nobody, Pair{3, 4}, Pair{5, 6}})
	}
	input := &Input{Roster: [2]uint16{1, 2}, Tick: 9, Claims: true, Claim: Pair{1, -1}, Life: 200, Shots: make([]Shot, MaxShots)}
	for range MaxCommands {
		input.Commands = append(input.Commands, world.Command{Mode: world.Drive, X: -127, Y: 5})
	}
	roster := &Roster{Page: 1, Version: 7}
	for slot := range uint8(PageSlots) {
		roster.Players = append(roster.Players, Player{PageSlots + slot, strings.Repeat("é", MaxName/2)})
	}
	return []Message{
		&Hello{Version, 1 << 63, Cookie{1, 2}, 3, strings.Repeat("n", MaxName), true},
		&Challenge{1, Cookie{2, 3}},
		&Refusal{1, Version, NameTaken},
		&Welcome{1, 2, 3, 4, 1 << 31, LongestTick, 3, true, false, true, strings.Repeat("s", MaxSession), strings.Repeat("t", MaxTimeSource)},
		input, snapshot, roster, &Bye{},
	}
}

func blank(m Message) Message { return reflect.New(reflect.TypeOf(m).Elem()).Interface().(Message) }

func TestLargestMessagesFitAndReadBack(t *testing.T) {
	var codec Codec
	for _, m := range largest() {
		datagram, got := codec.Encode(key, m), blank(m)
		if !codec.Decode(key, datagram, got) || !reflect.DeepEqual(got, m) {
			t.Errorf("%T reads back as %+v", m, got)
		}
		t.Logf("%T: %d bytes", m, len(datagram))
		switch kind, size := m.kind(), len(datagram); {
		case size >= MaxDatagram:
			t.Errorf("%T takes %d bytes", m, size)
		case kind > KindHello && kind < KindInput && size >= HelloSize:
			t.Errorf("%T answers a Hello with %d bytes", m, size)
		}
	}
}

func TestDamageIsNoticed(t *testing.T) {
	var codec Codec
	for _, m := range largest() {
		datagram, got := bytes.Clone(codec.Encode(key, m)), blank(m)
		if codec.Decode(key+1, datagram, got) || codec.Decode(key, append(bytes.Clone(datagram), 0), got) {
			t.Errorf("%T passes with another key, or a byte more", m)
		}
		for i := range datagram {
			if codec.Decode(key, datagram[:i], got) {
				t.Errorf("%T passes cut to %d bytes", m, i)
			}
			datagram[i] ^= 1 << (i % 8)
			if codec.Decode(key, datagram, got) {
				t.Errorf("%T passes with byte %d changed", m, i)
			}
			datagram[i] ^= 1 << (i % 8)
		}
	}
}

func seal(body []byte) []byte {
	return binary.LittleEndian.AppendUint32(bytes.Clone(body), crc32.Update(uint32(key), castagnoli, body))
}

func TestSealedNonsenseIsRefused(t *testing.T) {
	var codec Codec
	short := seal(codec.Encode(key, &Hello{Version: Version, Name: "a"})[:60])
	if codec.Decode(key, short, &Hello{}) {
		t.Error("a Hello without its padding passes")
	}
	for _, m := range []Message{
		&Snapshot{Own: world.Body{Position: world.Vec{X: math.NaN()}}},
		&Welcome{SnapshotEvery: 1},
		&Welcome{TickLength: LongestTick, SnapshotEvery: 1, Session: "\x1b[2J"},
		&Roster{Page: RosterPages},
		&Roster{Players: []Player{{PageSlots, "on the other page"}}},
	} {
		if codec.Decode(key, codec.Encode(key, m), blank(m)) {
			t.Errorf("%+v passes", m)
		}
	}
}

// A change here needs a new Version.
func TestLayoutOfVersion1(t *testing.T) {
	var codec Codec
	datagram := codec.Encode(key, &Snapshot{Header: Header{0x0102, 3, 4}, Tick: 5, Health: 6, Entities: []Entity{{ID: 7, Life: 2, Position: Pair{-1, 1024}, Velocity: Pair{1, 0}}}})
	want := "06" + "0201" + "03000000" + "04000000" + "0500" + "00" + strings.Repeat("00", 22) + "06" + "01" + "0712" + "ffff0004" + "01000000" + "00"
	if got := hex.EncodeToString(datagram[:len(datagram)-checksumSize]); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestLinkAcrossTheWrap(t *testing.T) {
	var link Link
	for _, step := range []struct {
		sequence uint16
		fresh    bool
	}{{65534, true}, {1, true}, {65535, true}, {65534, false}, {0, true}, {1, false}, {200, true}, {137, true}, {136, false}, {137, false}} {
		if link.Accept(0, Header{Sequence: step.sequence}) != step.fresh {
			t.Errorf("%+v is misjudged", step)
		}
	}
	if a, b := Unwrap(2, 65530), Unwrap(65530, 3*65536+2); a != 65538 || b != 3*65536-6 {
		t.Errorf("unwrapped to %d and %d", a, b)
	}
}

func TestRoundTripLeavesOutTheHold(t *testing.T) {
	const ms = time.Millisecond
	var here, there Link
	start := (1<<32)*time.Microsecond - 30*ms // the stamp wraps on the way
	first := here.Header(start)
	if _, ok := first.RoundTrip(0); ok {
		t.Error("a first header tells of a round trip")
	}
	there.Accept(-time.Hour, first)
	reply := there.Header(-time.Hour + 20*ms)
	if trip, ok := reply.RoundTrip(start + 100*ms); !ok || trip != 80*ms {
		t.Errorf("got %v, %v", trip, ok)
	}
}

// FuzzDecode seals what it is given, so that it gets past the checksum. What
// decodes must encode to something that decodes alike.
func FuzzDecode(f *testing.F) {
	var codec Codec
	messages := largest()
	for _, m := range messages {
		datagram := codec.Encode(key, m)
		f.Add(bytes.Clone(datagram[:len(datagram)-checksumSize]))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		for _, m := range messages {
			first, second := blank(m), blank(m)
			if codec.Decode(key, seal(body), first) && (!codec.Decode(key, codec.Encode(key, first), second) || !reflect.DeepEqual(first, second)) {
				t.Fatalf("%+v reads back as %+v", first, second)
			}
		}
	})
}
