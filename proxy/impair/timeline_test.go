package impair

import (
	"testing"
	"time"
)

func TestTimelineStepsRampsAndLoops(t *testing.T) {
	first, stepped := Settings{Delay: 10 * ms}, Settings{Delay: 20 * ms, Rate: 1000}
	ramped := Settings{Delay: 120 * ms, Loss: 0.5, Rate: 5000, MTU: 500}
	timeline := Timeline{Loop: 30 * time.Second, Steps: []Step{
		{At: 5 * time.Second, Link: Symmetric(stepped), Rebind: true},
		{At: 10 * time.Second, Ramp: 8 * time.Second, Link: Symmetric(ramped)},
	}}
	if err := timeline.Validate(); err != nil {
		t.Fatal(err)
	}
	quarter := Settings{Delay: 45 * ms, Loss: 0.125, Rate: 2000, MTU: 500}
	for second, want := range map[time.Duration]Settings{0: first, 4: first, 5: stepped, 12: quarter, 18: ramped, 29: ramped, 30: first, 72: quarter} {
		if got := timeline.At(Symmetric(first), second*time.Second); got != Symmetric(want) {
			t.Errorf("at %d s: got %+v, want %+v", second, got.Down, want)
		}
	}
	for second, want := range map[time.Duration]int{4: 0, 5: 1, 34: 1, 65: 3} {
		if got := timeline.Rebinds(second * time.Second); got != want {
			t.Errorf("by %d s: %d rebinds, want %d", second, got, want)
		}
	}
}

func TestTimelineRefusesStepsThatDoNotFit(t *testing.T) {
	for _, timeline := range []Timeline{
		{Steps: []Step{{At: 2, Ramp: 5}, {At: 6}}},
		{Steps: []Step{{At: 5}}, Loop: 5},
		{Steps: []Step{{Link: Symmetric(Settings{Loss: 2})}}},
	} {
		if timeline.Validate() == nil {
			t.Errorf("%+v passed", timeline)
		}
	}
}
