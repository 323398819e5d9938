//go:build linux

package meter

import (
	"net"
	"net/netip"
	"slices"
	"testing"
	"time"
)

func listen(t *testing.T) (*net.UDPConn, netip.AddrPort) {
	t.Helper()
	conn, err := net.ListenUDP("udp4", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close() })
	return conn, conn.LocalAddr().(*net.UDPAddr).AddrPort()
}

// faultyRelay relays for two clients and commits one of each fault.
func faultyRelay(conn *net.UDPConn, server netip.AddrPort) {
	var clients [2]netip.AddrPort
	var held []byte
	buf := make([]byte, 2048)
	for {
		n, from, err := conn.ReadFromUDPAddrPort(buf)
		if err != nil {
			return
		}
		payload := buf[:n]
		h, _ := parseHeader(payload)
		if from != server {
			clients[h.seq%2] = from
			if h.seq != 10 && h.seq != 12 && h.seq != 14 {
				_, _ = conn.WriteToUDPAddrPort(payload, server)
			}
			continue
		}
		to := clients[h.seq%2]
		switch h.seq {
		case 20:
			_, _ = conn.WriteToUDPAddrPort(payload, to)
		case 30:
			payload[n-1] ^= 1
		case 40:
			to = clients[1]
		case 50:
			held = slices.Clone(payload)
			continue
		case 54:
			_, _ = conn.WriteToUDPAddrPort(held, to)
		}
		_, _ = conn.WriteToUDPAddrPort(payload, to)
	}
}

func TestCountsEachFault(t *testing.T) {
	relay, to := listen(t)
	spare, echo := listen(t)
	_ = spare.Close()
	go faultyRelay(relay, echo)

	r, err := Measure(Config{Echo: echo, To: to, Clients: 2, Rate: 1000, Size: 100, Duration: 100 * time.Millisecond, Grace: 400 * time.Millisecond})
	if err != nil {
		t.Fatal(err)
	}
	if r.Up.N != 97 || r.RTT.N != 95 || r.Lateness.Min <= 0 {
		t.Errorf("up %+v, rtt %+v, lateness %+v", r.Up, r.RTT, r.Lateness)
	}
	r.Up, r.Down, r.RTT, r.Lateness, r.Meter = Summary{}, Summary{}, Summary{}, Summary{}, Health{}
	want := Report{Sent: 100, Received: 95, Lost: 5, LostUp: 3, Duplicated: 1, Reordered: 1,
		Corrupted: 1, WrongClient: 1, MeanLossBurst: 1.67}
	if r != want {
		t.Errorf("got  %+v\nwant %+v", r, want)
	}
}

func TestOverflowDrops(t *testing.T) {
	conn, addr := listen(t)
	_ = conn.SetReadBuffer(1)
	for range 100 {
		_, _ = conn.WriteToUDPAddrPort(make([]byte, 1000), addr)
	}
	raw, _ := conn.SyscallConn()
	_ = raw.Control(func(fd uintptr) {
		if drops, err := overflowDrops(int(fd)); err != nil || drops < 90 || drops > 99 {
			t.Errorf("got %d drops, error %v", drops, err)
		}
	})
}

func TestSummarize(t *testing.T) {
	var times []time.Duration
	for i := 1000; i > 0; i-- {
		times = append(times, time.Duration(i)*time.Microsecond+time.Second)
	}
	want := Summary{N: 1000, Min: 1, P50: 500, P90: 900, P99: 990, P999: 999, Max: 1000, Mean: 500.5, SD: 288.67}
	if got := summarize(times, time.Second); got != want {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}
