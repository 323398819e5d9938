package game_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/disparity/disparity/proxy/impair"
)

const sixMethods = "newest,lerp,buffered,reckon,kalman,reconcile"

// warmMatch returns a match in which the first three players log six methods.
func warmMatch(t testing.TB, players int, pairs ...string) *match {
	m := newMatch(t, pairs...)
	m.discard = true
	for i := range players {
		methods := sixMethods
		if i >= 3 {
			methods = ""
		}
		m.join(fmt.Sprint("p", i), methods, impair.Symmetric(impair.Settings{Delay: time.Duration(20+10*(i%3)) * ms, Loss: 0.01}))
	}
	m.run(5 * time.Second)
	return m
}

func TestSteadyPlayDoesNotAllocate(t *testing.T) {
	// A shot's id is a string, so shooting does allocate: once a shot on each side.
	m := warmMatch(t, 3, "shooting", "false", "movement", "mixed", "equalise", "true")
	if n := testing.AllocsPerRun(5, func() { m.run(time.Second) }); n > 0 {
		t.Errorf("%g allocations a second", n)
	}
}

// BenchmarkMatch gives the cost of a second of play on the virtual clock: server, clients and links.
func BenchmarkMatch(b *testing.B) {
	for _, players := range []int{3, 64} {
		b.Run(fmt.Sprint("players=", players), func(b *testing.B) {
			m := warmMatch(b, players)
			b.ReportAllocs()
			for b.Loop() {
				m.run(time.Second)
			}
		})
	}
}
