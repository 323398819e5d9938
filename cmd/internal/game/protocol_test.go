package game_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"math"
	"math/rand/v2"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/disparity/disparity/cmd/internal/game"
	"github.com/disparity/disparity/cmd/internal/game/client"
	"github.com/disparity/disparity/cmd/internal/game/server"
	"github.com/disparity/disparity/cmd/internal/game/wire"
	"github.com/disparity/disparity/cmd/internal/game/world"
	"github.com/disparity/disparity/logformat"
	"github.com/disparity/disparity/proxy/impair"
)

func TestHandshakeCannotFloodAForgedAddress(t *testing.T) {
	var replies [][]byte
	s, err := server.New(server.Config{Settings: game.Defaults(), Session: "test"}, func(_ netip.AddrPort, d []byte) { replies = append(replies, bytes.Clone(d)) })
	if err != nil {
		t.Fatal(err)
	}
	var codec wire.Codec
	now := time.Duration(0)
	ask := func(from string, hello wire.Hello, answer wire.Message) {
		t.Helper()
		replies = nil
		s.Advance(now)
		s.Receive(now, netip.MustParseAddrPort(from), codec.Encode(wire.HandshakeKey, &hello))
		now += time.Second
		s.Advance(now)
		if len(replies) != 1 || len(replies[0]) >= wire.HelloSize || !codec.Decode(wire.HandshakeKey, replies[0], answer) || s.Stats().Players != 0 {
			t.Fatalf("%+v drew %d datagrams, and admitted %d", hello, len(replies), s.Stats().Players)
		}
	}
	var challenge wire.Challenge
	var refusal wire.Refusal
	hello := wire.Hello{Version: wire.Version, Nonce: 1, Name: "a"}
	ask("10.0.0.2:1", hello, &challenge)
	hello.Cookie = challenge.Cookie
	ask("10.0.0.3:1", hello, &challenge) // another's cookie
	now += 30 * time.Second
	ask("10.0.0.2:1", hello, &challenge) // a stale one
	if ask("10.0.0.2:1", wire.Hello{Version: wire.Version + 1}, &refusal); refusal.Reason != wire.WrongVersion {
		t.Errorf("a newer client is told %+v", refusal)
	}
}

func TestRefusals(t *testing.T) {
	m := newMatch(t, "max-players", "2")
	m.join("a", "", delay(0))
	twin := m.join("a", "", delay(ms), func(c *client.Config) { c.Nonce = 9 })
	impostor := m.join(server.Node, "", delay(0))
	m.join("b", "", delay(2*ms))
	third := m.join("c", "", delay(3*ms))
	m.run(time.Second)
	for s, want := range map[*station]string{twin: "already there", third: "full", impostor: "does not allow"} {
		if err := s.Err(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func events(s *station) (list []string) {
	for _, r := range s.records {
		if r.Type == logformat.Spawn || r.Type == logformat.Despawn {
			list = append(list, r.Type.String()+" "+r.Entity)
		}
	}
	return list
}

func TestPlayersComeAndGo(t *testing.T) {
	m := newMatch(t, peaceful("timeout", "2s", "update", "threshold", "heartbeat", "0", "movement", "idle")...)
	a := m.join("a", "newest", delay(30*ms))
	b := m.join("b", "", delay(40*ms))
	m.run(time.Second)
	b.Stop(m.now + b.offset)
	late := m.join("late", "newest", delay(30*ms)) // into b's seat
	m.run(time.Second)
	late.up.Set(impair.Settings{Offline: true})
	unheard := m.join("unheard", "", impair.Symmetric(impair.Settings{Offline: true}))
	m.run(5 * time.Second)

	want := []string{"spawn a", "spawn b", "despawn b", "spawn late", "despawn late"}
	if !slices.Equal(events(m.hub), want) || !slices.Equal(events(a), want) {
		t.Errorf("the server logged %v, and the client %v", events(m.hub), events(a))
	}
	if off := max(slices.Max(a.errors("newest", 0)), slices.Max(late.errors("newest", 0))); off > 0.001 {
		t.Errorf("somebody is drawn %g m off", off)
	}
	if !errors.Is(late.Err(), client.ErrSilence) || !errors.Is(unheard.Err(), client.ErrSilence) {
		t.Errorf("got %v and %v", late.Err(), unheard.Err())
	}
	m.server.Stop(m.now)
	if m.run(time.Second); a.Wake() != game.Never || a.Err() != nil {
		t.Errorf("after the match the client wakes at %v, with %v", a.Wake(), a.Err())
	}
}

func TestClientSurvivesAChangeOfAddress(t *testing.T) {
	m := newMatch(t, peaceful()...)
	a := m.join("a", "reconcile", delay(30*ms))
	m.run(time.Second)
	delete(m.byAddr, a.addr)
	a.addr = netip.MustParseAddrPort("10.0.0.9:9")
	m.byAddr[a.addr] = a
	m.run(3 * time.Second)
	if n := len(a.find(logformat.Snapshot, "", 2*time.Second)); n < 42 || m.server.Stats().Joins != 1 || len(a.find(logformat.Correction, "", 2500*ms)) > 0 {
		t.Errorf("%d snapshots in the last two seconds; %+v", n, m.server.Stats())
	}
}

func TestTicksWrapOnTheWireButNotInLogs(t *testing.T) {
	const first = 3*65536 - 100
	m := newMatchWith(t, server.Config{Settings: settings(t, "collisions", "false"), FirstTick: first})
	a := m.join("a", "buffered,reconcile", delay(50*ms))
	m.join("b", "", delay(0))
	m.run(4 * time.Second)
	for _, r := range a.find(logformat.Sample, "buffered", time.Second) {
		if present := first + 64*a.timeOf(r).Seconds(); math.Abs(float64(r.Tick)-present) > 0.51 || math.Abs(r.ViewTick-(present-9.6)) > 0.01 {
			t.Fatalf("at tick %g: %+v", present, r)
		}
	}
	if m.server.Stats().Repeated > 0 {
		t.Errorf("%+v", m.server.Stats())
	}
}

// Extra datagrams, be they copies, cut short or damaged, change nothing but the count of bytes.
func TestBadDatagramsDoNoHarm(t *testing.T) {
	play := func(tamper func([]byte) []byte) (records []logformat.Record) {
		m := newMatch(t)
		a := m.join("a", "all", delay(40*ms))
		m.join("b", "", delay(10*ms))
		m.run(time.Second)
		m.tamper = tamper
		m.run(3 * time.Second)
		if rejected := min(a.Stats().Rejected, m.server.Stats().Rejected); tamper != nil && rejected < 60 {
			t.Errorf("only %d were rejected", rejected)
		}
		return slices.DeleteFunc(append(a.records, m.hub.records...), func(r logformat.Record) bool { return r.Type == logformat.Traffic })
	}
	random := rand.New(rand.NewPCG(5, 6))
	if !slices.Equal(play(nil), play(func(d []byte) []byte {
		switch i := random.IntN(len(d)); random.IntN(3) {
		case 0:
			return d[:i]
		case 1:
			d[i] ^= 1 << random.IntN(8)
		}
		return d
	})) {
		t.Error("the logs differ")
	}
}

func TestPlayableAt800msWithLoss(t *testing.T) {
	m := newMatch(t)
	awful := impair.Symmetric(impair.Settings{Delay: 400 * ms, Jitter: 20 * ms, JitterReorders: true, Loss: 0.1, Duplicate: 0.02, Corrupt: 0.01})
	a := m.join("a", "buffered,reckon,adaptive-buffer,reconcile", awful)
	m.join("b", "", awful)
	m.join("c", "", awful)
	m.run(30 * time.Second)

	stats := m.server.Stats()
	if stats.Joins != 3 || stats.Players != 3 || stats.Repeated > stats.Inputs/25 || stats.Hits < stats.Shots/2 || stats.Shots < 20 {
		t.Errorf("%+v", stats)
	}
	if lag := mean(a.lags("buffered", 4*time.Second)); math.Abs(lag-500) > 10 {
		t.Errorf("buffered trails by %g ms", lag)
	}
	if off := slices.Max(a.errors("buffered", 0)); off > 5*0.7 {
		t.Errorf("buffered is off by up to %g m", off)
	}
	for _, r := range a.find(logformat.Sample, "", 4*time.Second) {
		if math.Abs(float64(r.Tick)-64*a.timeOf(r).Seconds()) > 1.5 || !(position(r).Length() < 40) {
			t.Fatalf("at %v: %+v", a.timeOf(r), r)
		}
	}
	for _, kind := range []logformat.Type{logformat.Input, logformat.Snapshot, logformat.Shot, logformat.Traffic} {
		if len(a.find(kind, "", 0)) < 5 {
			t.Errorf("the client's log lacks %v", kind)
		}
	}
	a.Stop(m.now + a.offset)
	var logged game.Traffic
	for _, r := range a.find(logformat.Traffic, "", 0) {
		logged.Sent, logged.Received = logged.Sent+r.SentBytes, logged.Received+r.ReceivedBytes
	}
	if logged != a.Stats().Traffic {
		t.Errorf("logged %+v of %+v", logged, a.Stats().Traffic)
	}
}

func TestNodesRecoverFromAHitch(t *testing.T) {
	for _, c := range []struct {
		frozen int
		length time.Duration
	}{{0, 400 * ms}, {0, 3 * time.Second}, {1, 400 * ms}, {1, 3 * time.Second}} {
		m := newMatch(t, peaceful()...)
		a := m.join("a", "buffered,reconcile", delay(40*ms))
		m.join("b", "", delay(0))
		m.run(3 * time.Second)
		m.stations[c.frozen].frozenUntil = m.now + c.length
		m.run(c.length + 3*time.Second)

		settled := 3500*ms + c.length
		if lags := a.lags("buffered", settled); slices.Min(lags) < 139 || slices.Max(lags) > 141 || len(a.find(logformat.Correction, "", settled)) > 0 {
			t.Errorf("%+v: it trails by %g to %g ms, and makes %d corrections", c, slices.Min(lags), slices.Max(lags), len(a.find(logformat.Correction, "", settled)))
		}
		missed := [2]int64{m.server.Stats().MissedTicks, a.Stats().MissedTicks}
		if want := 64 * c.length.Seconds(); math.Abs(float64(missed[c.frozen])-want) > 2 || missed[1-c.frozen] > 0 {
			t.Errorf("%+v: missed ticks %v", c, missed)
		}
	}
}

func TestFullMatchFitsItsDatagrams(t *testing.T) {
	m := newMatch(t, "movement", "patrol", "shooting", "false")
	a := m.join("a", "newest", delay(10*ms))
	for i := range 63 {
		m.join(fmt.Sprintf("%032d", i), "", delay(10*ms))
	}
	m.run(400 * ms)
	if n := len(events(a)); n != 64 || m.largest >= wire.MaxDatagram || m.largest < 1000 {
		t.Errorf("%d players seen; the largest datagram has %d bytes", n, m.largest)
	}
}

// FuzzPeers gives both nodes what only a faulty peer could: nonsense under the connection's own token.
func FuzzPeers(f *testing.F) {
	var codec wire.Codec
	for _, m := range []wire.Message{
		&wire.Input{Header: wire.Header{Sequence: 999, Echo: 1}, Tick: 14, Commands: make([]world.Command, 9), Shots: []wire.Shot{{Tick: 14, Back: 65535}}, Claims: true},
		&wire.Snapshot{Header: wire.Header{Sequence: 999, Echo: 1}, Tick: 40000, Entities: []wire.Entity{{ID: 1, Patrolling: true}}, Impacts: []wire.Impact{{Shooter: 255}}},
		&wire.Roster{Version: 99, Players: []wire.Player{{ID: 1, Name: "x"}, {ID: 65, Name: "x"}}},
	} {
		datagram := codec.Encode(0, m)
		f.Add(bytes.Clone(datagram[:len(datagram)-4]))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		m := newMatch(t, "leniency", "50%", "equalise", "true")
		var token wire.Key
		m.tamper = func(d []byte) []byte {
			if w := (wire.Welcome{}); codec.Decode(wire.HandshakeKey, d, &w) && w.ID == 0 {
				token = w.Token
			}
			return nil
		}
		a := m.join("a", "all", delay(ms))
		b := m.join("b", "newest", delay(5*ms))
		m.run(200 * ms)
		sealed := binary.LittleEndian.AppendUint32(bytes.Clone(body), crc32.Update(uint32(token), crc32.MakeTable(crc32.Castagnoli), body))
		m.server.Receive(m.now, a.addr, sealed)
		a.Receive(m.now+a.offset, m.hub.addr, sealed)
		m.run(200 * ms)
		for _, r := range slices.Concat(m.hub.records, a.records) {
			if math.IsNaN(r.X + r.Y + r.ViewTick) {
				t.Fatalf("%+v", r)
			}
		}
		if b.Err() != nil || len(b.find(logformat.Snapshot, "", 200*ms)) == 0 {
			t.Fatalf("the bystander suffers: %v", b.Err())
		}
	})
}
