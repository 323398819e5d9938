package whatif

import (
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/disparity/disparity/analyze"
)

func TestUnevenStampsOfFixedAndVariableSteps(t *testing.T) {
	for _, tickRate := range []float64{64, 0} {
		for _, fixed := range []bool{true, false} {
			recording, random := recordingOf(6, straight), rand.New(rand.NewPCG(1, 1))
			recording.TickRate = tickRate
			track := &recording.Truth[0]
			for i := 1; i < len(track.TimeS)-1; i++ {
				if track.TimeS[i] += 0.012 * random.Float64(); !fixed {
					track.Position[i] = straight(track.TimeS[i])
				}
			}
			m := newMotion(recording)
			states := m.entities[0].states
			for i := 64; i < len(states); i++ {
				sent, seen := states[i].Velocity.Length(), states[i].Position.Distance(states[i-3].Position)/(states[i].Time-states[i-3].Time).Seconds()
				if m.fixed != fixed || math.Abs(sent-5) > 0.01 || math.Abs(seen-5) > 0.5 { // the stamps alone would be out by over 1
					t.Fatalf("tick rate %v, fixed %t: at sample %d the speed is sent as %v, and two snapshots make it %v", tickRate, fixed, i, sent, seen)
				}
			}
		}
	}
}

func TestSceneryThatIsLoggedSeldomDoesNotSetThePace(t *testing.T) {
	recording := recordingOf(6, straight)
	for i := range 40 {
		prop := analyze.Movement{Entity: "prop" + strconv.Itoa(i), Position: make([][3]float64, 13)}
		for j := range prop.Position {
			prop.TimeS = append(prop.TimeS, float64(j)/2)
		}
		recording.Truth = append(recording.Truth, prop)
	}
	if m := newMotion(recording); m.rateOf(1) != 64 || m.usualCrowd() != 41 {
		t.Errorf("%v samples a second of %d entities", m.rateOf(1), m.usualCrowd())
	}
}

func TestPresentFindsWhoIsThere(t *testing.T) {
	recording, random := &analyze.Recording{}, rand.New(rand.NewPCG(2, 2))
	for i := range 50 {
		track, at := analyze.Movement{Entity: strconv.Itoa(i)}, 10*random.Float64()
		for j := range 1 + random.IntN(30) {
			if at += random.Float64(); j > 0 && random.IntN(8) == 0 {
				at, track.Breaks = at+3*random.Float64(), append(track.Breaks, j)
			}
			track.TimeS, track.Position = append(track.TimeS, at), append(track.Position, straight(at))
		}
		recording.Truth = append(recording.Truth, track)
	}
	m := newMotion(recording)
	for _, tick := range m.ticks {
		for _, at := range []time.Duration{tick, tick + 70*time.Millisecond} {
			var want []int
			for i := range m.entities {
				if m.entities[i].at(at) != nil {
					want = append(want, i)
				}
			}
			if got := slices.Sorted(maps.Keys(maps.Collect(m.present(at)))); !slices.Equal(got, want) {
				t.Fatalf("at %v: got %v, want %v", at, got, want)
			}
		}
	}
}
