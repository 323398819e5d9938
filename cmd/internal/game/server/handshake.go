package server

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/binary"
	"net/netip"
	"slices"
	"time"

	"github.com/disparity/disparity/cmd/internal/game/wire"
)

// A cookie is good for the period in which it was made, and the next.
const cookiePeriod = 10 * time.Second

// greet answers a Hello. Until a cookie proves that the sender hears at its
// address, the server keeps nothing and answers once, with fewer bytes than it got.
func (s *Server) greet(from netip.AddrPort, datagram []byte) bool {
	var hello wire.Hello
	if !s.codec.Decode(wire.HandshakeKey, datagram, &hello) {
		return false
	}
	s.transmit(from, s.codec.Encode(wire.HandshakeKey, s.answer(from, &hello)))
	return true
}

func (s *Server) answer(from netip.AddrPort, hello *wire.Hello) wire.Message {
	refuse := func(reason wire.Reason) wire.Message {
		return &wire.Refusal{Nonce: hello.Nonce, Version: wire.Version, Reason: reason}
	}
	if hello.Version != wire.Version {
		return refuse(wire.WrongVersion)
	}
	period := int64((s.now - s.origin) / cookiePeriod)
	cookie, token := s.sign(from, hello.Nonce, period)
	if hello.Cookie != cookie {
		if earlier, _ := s.sign(from, hello.Nonce, period-1); hello.Cookie != earlier {
			return &wire.Challenge{Nonce: hello.Nonce, Cookie: cookie}
		}
	}

	if p := s.byAddr[from]; p != nil && p.nonce != hello.Nonce { // the client was restarted
		s.remove(p, Left)
	}
	var p *player
	if i := slices.IndexFunc(s.players, func(p *player) bool { return p.name == hello.Name }); i >= 0 {
		p = s.players[i]
	}
	switch {
	case p != nil && p.nonce == hello.Nonce: // the Welcome was lost, or a NAT has moved the client
		delete(s.byAddr, p.addr)
		p.addr, s.byAddr[from] = from, p
	case hello.Resume:
		return refuse(wire.Forgotten)
	case wire.CheckName(hello.Name, wire.MaxName) != nil || hello.Name == Node:
		return refuse(wire.BadName)
	case p != nil:
		return refuse(wire.NameTaken)
	case len(s.players) >= s.settings.MaxPlayers:
		return refuse(wire.MatchFull)
	default:
		p = s.admit(from, hello, token)
	}
	p.heardAt = s.now
	return &wire.Welcome{
		Nonce: hello.Nonce, Echo: hello.Stamp, Token: p.token, ID: p.id,
		Tick: s.tick, TickLength: s.tickLength, SnapshotEvery: uint16(s.settings.SnapshotEvery()),
		Shooting: s.settings.Shooting, Projectiles: s.settings.Projectiles, Lenient: s.settings.Leniency > 0,
		Session: s.config.Session, TimeSource: s.config.TimeSource,
	}
}

// sign derives a cookie and a connection's token from who asks, and when.
func (s *Server) sign(from netip.AddrPort, nonce uint64, period int64) (wire.Cookie, wire.Key) {
	le := binary.LittleEndian
	ip := from.Addr().As16()
	mac := hmac.New(sha256.New, s.config.Secret[:])
	mac.Write(le.AppendUint64(le.AppendUint64(le.AppendUint16(ip[:], from.Port()), nonce), uint64(period)))
	sum := mac.Sum(nil)
	return wire.Cookie{le.Uint64(sum), le.Uint64(sum[8:])}, wire.Key(le.Uint32(sum[16:]))
}

func (s *Server) receiveBye(p *player, datagram []byte) bool {
	if !s.codec.Decode(p.token, datagram, &wire.Bye{}) {
		return false
	}
	s.remove(p, Left)
	return true
}
