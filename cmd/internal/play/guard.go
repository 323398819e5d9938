package play

import (
	"net/netip"
	"sync"
	"time"

	"github.com/disparity/disparity/cmd/internal/game"
)

// A guard lets the page's goroutines reach a node between its driver's calls.
type guard struct {
	mu   sync.Mutex
	node game.Node
	now  time.Duration // as last handed to the node
}

// do runs f while the node is at rest.
func (g *guard) do(f func(now time.Duration)) {
	g.mu.Lock()
	defer g.mu.Unlock()
	f(g.now)
}

func (g *guard) Receive(now time.Duration, from netip.AddrPort, datagram []byte) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.now = now
	g.node.Receive(now, from, datagram)
}

func (g *guard) Advance(now time.Duration) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.now = now
	g.node.Advance(now)
}

func (g *guard) Stop(now time.Duration) { g.do(func(time.Duration) { g.node.Stop(now) }) }

func (g *guard) Wake() (wake time.Duration) {
	g.do(func(time.Duration) { wake = g.node.Wake() })
	return wake
}

func (g *guard) Err() (err error) {
	g.do(func(time.Duration) { err = g.node.Err() })
	return err
}
