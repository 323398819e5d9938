package proxy

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"net/netip"
	"runtime"
	"testing"
	"time"

	"github.com/disparity/disparity/proxy/impair"
	"github.com/disparity/disparity/proxy/internal/udp"
)

// patience is only ever waited out by a test that fails.
const patience = 10 * time.Second

// A rig runs a proxy on real loopback sockets.
type rig struct {
	*testing.T
	portable bool
	loopback string // 127.0.0.1 or [::1]
}

// onEveryPath runs a test on the fast and the portable path, over IPv4 and IPv6.
func onEveryPath(t *testing.T, test func(rig)) {
	for path, portable := range map[string]bool{"fast": false, "portable": true} {
		for family, loopback := range map[string]string{"IPv4": "127.0.0.1", "IPv6": "[::1]"} {
			t.Run(path+"/"+family, func(t *testing.T) {
				if !portable && !udp.HasFastPath {
					t.Skip("this system has no fast path")
				}
				test(rig{t, portable, loopback})
			})
		}
	}
}

func (r rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r rig) start(c Config, target fmt.Stringer) *Proxy {
	r.Helper()
	if c.Routes == nil {
		c.Routes = []Route{{Listen: r.loopback + ":0", Target: target.String()}}
	}
	network := udp.NewPortable()
	if !r.portable {
		var err error
		network, err = udp.NewFastest()
		r.must(err)
	}
	p, err := start(c, network, func(context.Context, string) ([]netip.Addr, error) {
		return []netip.Addr{netip.IPv6Loopback(), netip.MustParseAddr("127.0.0.1")}, nil
	})
	r.must(err)
	r.Cleanup(func() {
		p.Close()
		checkAccounts(r.T, p.Stats())
	})
	return p
}

func (r rig) adopt(conn *net.UDPConn, err error) *net.UDPConn {
	r.Helper()
	if err != nil {
		r.Skip("this machine lacks the address:", err)
	}
	r.Cleanup(func() { _ = conn.Close() })
	r.must(errors.Join(conn.SetDeadline(time.Now().Add(patience)), conn.SetWriteBuffer(1<<20), conn.SetReadBuffer(1<<20)))
	return conn
}

// echo starts a server on a port of loopback; 0 picks one.
func (r rig) echo(port int) *net.UDPConn {
	conn := r.adopt(net.ListenUDP("udp", net.UDPAddrFromAddrPort(netip.MustParseAddrPort(fmt.Sprint(r.loopback, ":", port)))))
	go func() {
		for buffer := make([]byte, 1<<16); ; {
			n, from, err := conn.ReadFromUDPAddrPort(buffer)
			if err != nil {
				return
			}
			_, _ = conn.WriteToUDPAddrPort(buffer[:n], from)
		}
	}()
	return conn
}

// A player's socket is connected, so it takes replies from no other address than the one it sends to.
type player struct {
	rig
	conn   *net.UDPConn
	buffer []byte
}

func (r rig) player(to netip.AddrPort) player {
	return player{r, r.adopt(net.DialUDP("udp", nil, net.UDPAddrFromAddrPort(to))), make([]byte, 1<<16)}
}

func (p player) send(payload []byte) {
	_, err := p.conn.Write(payload)
	p.must(err)
}

func (p player) expect(want []byte) {
	n, err := p.conn.Read(p.buffer)
	if err != nil || !bytes.Equal(p.buffer[:n], want) {
		p.Fatalf("got %d bytes, %.20q, %v; want %d bytes, %.20q", n, p.buffer[:n], err, len(want), want)
	}
}

func (p player) ping(payload []byte) {
	p.send(payload)
	p.expect(payload)
}

func (r rig) await(what string, done func() bool) {
	r.Helper()
	for end := time.Now().Add(patience); !done(); time.Sleep(ms) {
		if time.Now().After(end) {
			r.Fatal("still waiting for", what)
		}
	}
}

func TestNothingLeavesEarlyAndLinksChangeLive(t *testing.T) {
	onEveryPath(t, func(r rig) {
		p := r.start(Config{Link: delayed(time.Hour)}, r.echo(0).LocalAddr())
		client := r.player(p.Addr(0))
		for _, delay := range []time.Duration{0, 300 * time.Microsecond, 10 * ms} {
			r.must(p.SetLink(All, delayed(delay)))
			began := time.Now()
			client.ping([]byte("x"))
			if took := time.Since(began); took < 2*delay {
				r.Errorf("a round trip took %v with %v each way", took, delay)
			}
			r.must(p.Rebind(All))
		}
		if c := p.Stats().Clients[0]; c.Rebinds != 2 || c.Addr != client.conn.LocalAddr().String() {
			r.Errorf("got %+v", c)
		}
	})
}

func TestFault1RepliesComeFromTheAddressSentTo(t *testing.T) {
	onEveryPath(t, func(r rig) {
		flush := impair.Link{Down: impair.Settings{Stall: impair.Schedule{Length: 4900 * time.Microsecond, Every: 5 * ms}}} // so that replies leave in runs too
		p := r.start(Config{Link: flush, Routes: []Route{{Listen: ":0", Target: r.echo(0).LocalAddr().String()}}}, nil)
		hosts := []string{r.loopback}
		if runtime.GOOS != "darwin" { // which has only 127.0.0.1
			hosts = append(hosts, "127.0.0.2", "127.0.0.3")
		}
		for _, host := range hosts {
			client := r.player(netip.MustParseAddrPort(fmt.Sprint(host, ":", p.Addr(0).Port())))
			client.ping([]byte(host))
			for i := range 5 {
				client.send([]byte{byte(i)})
			}
			for i := range 5 {
				client.expect([]byte{byte(i)})
			}
		}
	})
}

func TestFault2TheServerRestarts(t *testing.T) {
	onEveryPath(t, func(r rig) {
		server := r.echo(0)
		p := r.start(Config{}, server.LocalAddr())
		client := r.player(p.Addr(0))
		client.ping([]byte("before"))
		r.must(server.Close())
		for range 3 {
			client.send([]byte("into the void"))
		}
		r.await("the refusal", func() bool {
			return p.Stats().Up.Delivered == 4 && (runtime.GOOS == "windows" || hasWarning(p, "nothing was listening"))
		})
		r.echo(server.LocalAddr().(*net.UDPAddr).Port)
		client.ping([]byte("the very first one after"))
	})
}

func TestFault3EverySizePasses(t *testing.T) {
	payload := make([]byte, 65_507)
	_, _ = rand.NewChaCha8([32]byte{}).Read(payload)
	sizes := []int{1232, 1233, 1472, 1473, 9000, 65_506, 65_507}
	for power := 1; power < len(payload); power *= 2 { // around each size of buffer
		sizes = append(sizes, power-1, power, power+1)
	}
	onEveryPath(t, func(r rig) {
		client := r.player(r.start(Config{}, r.echo(0).LocalAddr()).Addr(0))
		for _, size := range sizes {
			client.ping(payload[:size])
		}
	})
	for size := range len(payload) + 1 {
		if class := sizeClass(size); class >= bufferSizes || smallestBuffer<<class < size {
			t.Fatalf("no buffer holds %d bytes", size)
		}
	}
}

func TestFault5RepliesReachTheirOwnClientInOrder(t *testing.T) {
	onEveryPath(t, func(r rig) {
		p := r.start(Config{Link: impair.Symmetric(impair.Settings{Delay: 3 * ms, Jitter: 3 * ms})}, r.echo(0).LocalAddr())
		gone := r.player(p.Addr(0))
		gone.send([]byte("the reply to this is refused"))
		r.must(gone.conn.Close())
		var clients []player
		for range 12 {
			clients = append(clients, r.player(p.Addr(0)))
		}
		for _, step := range []func(player, []byte){player.send, player.expect} {
			for turn := range 12 {
				for i, client := range clients {
					step(client, fmt.Append(nil, i, turn))
				}
			}
		}
	})
}

func TestFault6KernelDropsAreNotTakenForLoss(t *testing.T) {
	if !udp.CountsOverflows {
		t.Skip("this system does not tell of them")
	}
	onEveryPath(t, func(r rig) {
		p := r.start(Config{Link: delayed(time.Hour)}, r.echo(0).LocalAddr())
		client := r.player(p.Addr(0))
		sent := int64(250)
		p.relay.Lock() // as if the proxy got no CPU
		for range sent {
			client.send(client.buffer[:60_000])
		}
		p.relay.Unlock()
		r.await("the count", func() bool {
			client.send(nil) // the count comes with the next datagram
			sent++
			return p.Stats().Up.Dropped["kernel"] > 0
		})
		r.await("the rest", func() bool { return p.Stats().Up.Packets >= sent-1 })
		wantWarning(r.T, p, "the kernel dropped")
	})
}

func TestFault7LocalhostFindsEitherFamily(t *testing.T) {
	onEveryPath(t, func(r rig) {
		if runtime.GOOS == "windows" && r.loopback == "[::1]" {
			r.Skip("Go hides refusals on Windows, so the proxy stays with IPv4")
		}
		port := r.echo(0).LocalAddr().(*net.UDPAddr).Port
		if other, err := net.ListenUDP("udp4", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1), Port: port}); err == nil {
			r.must(other.Close())
		} else if r.loopback == "[::1]" {
			r.Skip("another program has the same port on 127.0.0.1")
		}
		p := r.start(Config{Routes: []Route{{Listen: "localhost:0", Target: fmt.Sprint("localhost:", port)}}}, nil)
		r.player(netip.MustParseAddrPort(fmt.Sprint(r.loopback, ":", p.Addr(0).Port()))).ping([]byte("even the first"))
		if hasWarning(p, "nothing was listening") {
			r.Error("a warning, though the server was found")
		}
	})
}

func TestAPortInUseIsAListenError(t *testing.T) {
	onEveryPath(t, func(r rig) {
		taken := r.echo(0).LocalAddr().String()
		_, err := Start(Config{Portable: r.portable, Routes: []Route{{Listen: taken, Target: taken}}})
		if failed := (*ListenError)(nil); !errors.As(err, &failed) || failed.Address != taken || !udp.IsInUse(err) {
			r.Errorf("got %v", err)
		}
	})
}

func TestFastPathDoesNotAllocate(t *testing.T) {
	if !udp.HasFastPath {
		t.Skip("this system has no fast path")
	}
	r := rig{t, false, "127.0.0.1"}
	link := impair.Symmetric(impair.Settings{Delay: 200 * time.Microsecond, Jitter: 100 * time.Microsecond})
	client := r.player(r.start(Config{Link: link}, r.echo(0).LocalAddr()).Addr(0))
	payload := make([]byte, 100)
	// The count covers the whole process, and is rounded down: one for each packet would make it 20.
	if n := testing.AllocsPerRun(30, func() {
		for _, step := range [...]func(player, []byte){player.send, player.expect} {
			for range 10 {
				step(client, payload)
			}
		}
	}); n > 1 {
		t.Errorf("%v allocations for 10 round trips", n)
	}
}
