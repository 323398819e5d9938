package impair

import "testing"

func meanBurst(all []outcome) float64 {
	lost, bursts := 0, 0
	for i, o := range all {
		if dropped(o) {
			if lost++; i == 0 || !dropped(all[i-1]) {
				bursts++
			}
		}
	}
	return float64(lost) / float64(bursts)
}

func TestLossHasItsRateAndBurstLength(t *testing.T) {
	for name, c := range map[string]struct {
		Settings
		loss, burst float64
	}{
		"independent":      {Settings{Loss: 0.1}, 0.1, 1 / 0.9},
		"bursts":           {Settings{Loss: 0.1, LossBurst: 5}, 0.1, 5},
		"never two":        {Settings{Loss: 0.2, LossBurst: 1}, 0.2, 1},
		"bursts too short": {Settings{Loss: 0.8, LossBurst: 2}, 0.8, 4},
		"everything":       {Settings{Loss: 1, LossBurst: 3}, 1, 150_000},
		"gemodel p r":      {Settings{Gilbert: GilbertElliott{P: 0.02, R: 0.25, BadLoss: 1}}, 0.02 / 0.27, 4},
		// A sixth of the time is bad. Of the 0.1 lost, 1/6 × 0.5 × 0.404 + 5/6 × 0.02 × 0.0392 is followed by another loss.
		"gemodel in full": {Settings{Gilbert: GilbertElliott{P: 0.04, R: 0.2, BadLoss: 0.5, GoodLoss: 0.02}}, 0.1, 0.1 / (0.1 - 0.03432)},
	} {
		all := play(newPath(c.Settings), 150_000, ms)
		near(t, name+": loss", share(all, func(o outcome) bool { return o.Drop == DropLoss }), c.loss, 0.006)
		near(t, name+": mean burst", meanBurst(all), c.burst, c.burst*0.05)
	}
}

func TestFirstPacketIsLostAsOftenAsAny(t *testing.T) {
	var first []outcome
	for seed := range uint64(5000) {
		first = append(first, play(NewPath(Symmetric(Settings{Loss: 0.2, LossBurst: 50}), seed, "", Up), 1, 0)...)
	}
	near(t, "loss", share(first, dropped), 0.2, 0.02)
}
