package linkspec

import (
	"fmt"
	"strings"

	"github.com/disparity/disparity/proxy/impair"
)

// A Preset is a named network.
type Preset struct {
	Name       string
	Settings   string // as key=value words
	Measured   string // which figures someone measured, and who
	Convention string // which are only a choice
}

const (
	fcc   = " (an older FCC report, second hand)"
	azure = ", backbone only (Azure's latency table, 2026)"
	unity = "Unity's figures; the jitter's shape is ours"
)

// Presets are the named networks. Where jitter has a floor and a tail, floor
// and mean jitter add up to the measured round trip.
var Presets = []Preset{
	{"perfect", "", "", "no impairment"},
	{"lan", "rtt=1ms jitter=100us", "", "all"},
	{"fibre", "rtt=24ms jitter=1ms", "round trip 24 ms" + fcc, "jitter"},
	{"cable", "rtt=32ms jitter=3ms loss=0.1%", "round trip 32 ms" + fcc, "jitter, loss"},
	{"dsl", "rtt=49ms jitter=4ms loss=0.2% up-rate=1mbit down-rate=16mbit", "round trip 49 ms" + fcc, "jitter, loss, rates"},
	{
		"wifi", "rtt=2ms jitter=1.3ms jitter-shape=pareto loss=0.06% stall=150ms stall-every=33s spell=250ms spell-every=30s spell-delay=23ms",
		"one office hop: median 4 ms, p99 51 ms, 0.12% loss, 18 stalls over 100 ms in 10 minutes (privateoctopus.com, 2023)", "the models fitted to those figures",
	},
	{
		"wifi-bad", "rtt=20ms jitter=10ms jitter-shape=pareto loss=2% loss-burst=3 stall=200ms stall-every=5s spell=2s spell-every=20s spell-delay=40ms spell-loss=10%",
		"", "all",
	},
	{"3g", "rtt=44ms jitter=10ms jitter-shape=exponential jitter-correlation=100ms loss=1% loss-burst=2 up-rate=1mbit down-rate=6mbit", "round trip 64 ms (Ofcom, 2014)", "jitter, loss, rates"},
	{"4g", "rtt=13ms jitter=4ms jitter-shape=exponential jitter-correlation=50ms loss=0.3% loss-burst=2", "response time 18-24 ms (Ofcom, 2023-24)", "jitter, loss"},
	{"5g", "rtt=13ms jitter=2.5ms jitter-shape=exponential jitter-correlation=50ms loss=0.1%", "response time 16-21 ms (Ofcom, 2023-24)", "jitter, loss"},
	{
		"starlink", "rtt=40ms jitter=4ms jitter-shape=normal jitter-correlation=100ms loss=0.5% stall=140ms stall-every=15s stall-regular=true",
		"median 33-50 ms (APNIC, 2022); a disturbance of about 140 ms every 15 s (arXiv 2601.08439)", "jitter, loss, the disturbance as a stall",
	},
	{"satellite", "rtt=600ms jitter=10ms loss=0.5%", "geostationary round trip about 600 ms (APNIC, 2022)", "jitter, loss"},
	{"coast-to-coast", "rtt=72ms jitter=1ms", "US round trip 72 ms" + azure, "jitter"},
	{"transatlantic", "rtt=91ms jitter=1ms", "round trip 91 ms" + azure, "jitter"},
	{"transpacific", "rtt=109ms jitter=1ms", "round trip 109 ms" + azure, "jitter"},
	{"europe-australia", "rtt=282ms jitter=2ms", "round trip 282 ms" + azure, "jitter"},
	{"unity-broadband", "delay=32ms jitter=12ms loss=2%", "", unity},
	{"unity-dsl", "delay=30ms jitter=10ms", "", unity},
	{"unity-congested", "delay=50ms jitter=50ms loss=1%", "", unity},
	{"unity-3g", "delay=360ms jitter=30ms loss=7%", "", unity},
	{"unity-4g", "delay=100ms jitter=20ms loss=4%", "", unity},
	{"unity-5g", "delay=30ms jitter=20ms loss=4%", "", unity},
}

func presetLink(name string) (impair.Link, error) {
	var names []string
	for _, p := range Presets {
		if strings.EqualFold(name, p.Name) {
			return p.Link()
		}
		names = append(names, p.Name)
	}
	return impair.Link{}, fmt.Errorf("no network is called %q%s", name, Suggest(name, names))
}

// Link returns the preset's link.
func (p Preset) Link() (impair.Link, error) {
	values := map[string]string{}
	for word := range strings.FieldsSeq(p.Settings) {
		name, value, _ := strings.Cut(word, "=")
		values[name] = value
	}
	change, err := Parse(values, nil)
	if err != nil {
		return impair.Link{}, err
	}
	return change.Apply(impair.Link{})
}
