package impair

import (
	"testing"
	"time"
)

func TestStallHoldsThenFlushes(t *testing.T) {
	s := Settings{Delay: 20 * ms, Stall: Schedule{Length: 140 * ms, Every: time.Second, Regular: true}}
	for _, o := range play(newPath(s), 300, 10*ms) {
		want := o.sent + 20*ms
		if o.sent >= time.Second && o.sent%time.Second < 140*ms {
			want = o.sent.Truncate(time.Second) + 160*ms
		}
		if o.Fate != (Fate{At: want}) {
			t.Fatalf("got %+v, want it at %v", o, want)
		}
	}
}

func TestSpellRaisesDelayAndLossTogether(t *testing.T) {
	s := Settings{Delay: 10 * ms, JitterReorders: true, Spell: Schedule{Length: time.Second, Every: 4 * time.Second}, SpellDelay: 80 * ms, SpellLoss: 0.4}
	all := play(newPath(s), 40_000, 10*ms)
	near(t, "share outside spells", share(all, func(o outcome) bool { return !dropped(o) && o.delayMS() == 10 }), 0.75, 0)
	near(t, "share slowed", share(all, func(o outcome) bool { return !dropped(o) && o.delayMS() == 90 }), 0.15, 0.005)
	near(t, "share lost", share(all, func(o outcome) bool { return o.Drop == DropSpell }), 0.1, 0.005)
}

func TestOutagesFollowTimeInBothDirections(t *testing.T) {
	link := Symmetric(Settings{Outage: Schedule{Length: 200 * ms, Every: time.Second}})
	dense, sparse := play(NewPath(link, 1, "a", Up), 50_000, 5*ms), play(NewPath(link, 1, "a", Down), 5000, 50*ms)
	near(t, "share out", share(dense, func(o outcome) bool { return o.Drop == DropOutage }), 0.2, 0)
	near(t, "packets in an outage", meanBurst(dense), 40, 0.5)
	near(t, "agreement at a tenth of the rate", share(sparse, func(o outcome) bool { return o == dense[o.sent/(5*ms)] }), 1, 0)

	other := play(NewPath(link, 1, "b", Up), 5000, 50*ms)
	near(t, "share out for both clients", share(other, func(o outcome) bool { return dropped(o) && dropped(sparse[o.sent/(50*ms)]) }), 0.046, 0.012)
	near(t, "share out when offline", share(play(newPath(Settings{Offline: true}), 10, ms), dropped), 1, 0)
}
