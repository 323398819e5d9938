package whatif

import (
	"cmp"
	"slices"
	"sort"
	"strconv"
	"time"

	"github.com/disparity/disparity/analyze"
	"github.com/disparity/disparity/logformat"
	"github.com/disparity/disparity/probe"
	"github.com/disparity/disparity/proxy/impair"
)

// Sizes in the imagined protocol, in bytes.
const (
	snapshotHeaderSize = 20
	inputSize          = 40
	idSize             = 2
	numberSize         = 4
)

// A viewer is an imagined client, on a modelled link or on one that a proxy logged.
type viewer struct {
	name     string
	from, to time.Duration // when it is there to watch

	firstFrame time.Duration
	frame      time.Duration // it draws, and sends its input, this often

	link     impair.Link
	seed     uint64
	up, down *analyze.PacketSeries // down is nil for a modelled link
}

// modelledViewers share a link's settings, but not its luck. A short log gets
// more of them, so that one unlucky stall does not decide the ranking.
func modelledViewers(m *motion, link impair.Link, seed uint64) []viewer {
	const enough, most = 3 * time.Minute, 8
	first, last := m.span()
	viewers := make([]viewer, min(most, 1+enough/max(last-first, time.Second)))
	for i := range viewers {
		viewers[i] = viewer{name: "viewer-" + strconv.Itoa(i+1), from: first, to: last, link: link, seed: seed}
	}
	return viewers
}

// loggedViewers are the clients to which a proxy delivered packets while the server logged.
func loggedViewers(m *motion, packets []analyze.PacketSeries) []viewer {
	first, last := m.span()
	var viewers []viewer
	for i, down := range packets {
		if down.Dir != "down" || !slices.Contains(down.Dropped, false) {
			continue
		}
		v := viewer{name: down.Client, down: &packets[i]}
		v.from, v.to = max(first, seconds(down.TimeS[0])), min(last, seconds(down.TimeS[len(down.TimeS)-1]))
		if j := slices.IndexFunc(packets, func(p analyze.PacketSeries) bool { return p.Client == down.Client && p.Dir == "up" }); j >= 0 {
			v.up = &packets[j]
		}
		if v.to-v.from >= time.Second {
			viewers = append(viewers, v)
		}
	}
	return viewers
}

// setFrames spreads the viewers' frames over every place between two ticks. A
// display does not keep time with the server, but a 60 Hz one at exactly 60
// frames would, and meet every snapshot at the same age. So each viewer draws
// one frame fewer in all, and starts at a share of a frame of its own.
func setFrames(viewers []viewer, rate float64) {
	for i := range viewers {
		v := &viewers[i]
		watched := max(v.to-v.from, time.Second).Seconds()
		v.frame = time.Duration(watched / (watched*rate - 1) * float64(time.Second))
		v.firstFrame = v.from + v.frame*time.Duration(i+1)/time.Duration(len(viewers))
	}
}

// A delivery is one packet that got through.
type delivery struct {
	sent, arrived time.Duration
	roundTrip     time.Duration // what the viewer measures by a snapshot; negative if nothing
}

// deliveries returns, in order of arrival, what becomes of snapshots of size bytes.
// It tells packetLog, which may be nil, of each.
func (v *viewer) deliveries(times []time.Duration, size int, packetLog *probe.Probe) []delivery {
	up, down := v.paths()
	var inputs, snapshots []delivery
	for sent := v.from; sent <= v.to; sent += v.frame {
		inputs = appendDelivered(inputs, sent, up(sent, inputSize))
	}
	sortByArrival(inputs)

	var echoed *delivery // as in a real protocol, a snapshot times the newest input that the server has
	for _, sent := range times {
		if sent < v.from || sent > v.to {
			continue
		}
		for ; len(inputs) > 0 && inputs[0].arrived <= sent; inputs = inputs[1:] {
			if echoed == nil || inputs[0].sent > echoed.sent {
				echoed = &inputs[0]
			}
		}
		fate, first := down(sent, size), len(snapshots)
		packetLog.At(sent).Packet(probe.Packet{Client: v.name, Dir: logformat.Down, Bytes: size, Delay: max(0, fate.At-sent), Drop: string(fate.Drop)})
		snapshots = appendDelivered(snapshots, sent, fate)
		switch {
		case len(snapshots) == first:
		case echoed != nil:
			snapshots[first].roundTrip = fate.At - sent + echoed.arrived - echoed.sent
		case len(inputs) > 0: // a real client has timed its handshake by now
			snapshots[first].roundTrip = fate.At - sent + inputs[0].arrived - inputs[0].sent
		}
	}
	sortByArrival(snapshots)
	return snapshots
}

// hears reports whether even the smallest snapshot reaches the viewer while it watches.
func (v *viewer) hears(m *motion) bool {
	got := v.deliveries(m.ticks, m.snapshotSize(0), nil)
	return len(got) > 0 && got[0].arrived < v.to
}

func appendDelivered(all []delivery, sent time.Duration, fate impair.Fate) []delivery {
	if fate.Drop != "" || fate.Corrupted { // a game's checksum turns damage into loss
		return all
	}
	all = append(all, delivery{sent, fate.At, -1})
	if fate.Duplicated {
		all = append(all, delivery{sent, fate.CopyAt, -1})
	}
	return all
}

func sortByArrival(all []delivery) {
	slices.SortStableFunc(all, func(a, b delivery) int { return cmp.Compare(a.arrived, b.arrived) })
}

type path func(now time.Duration, size int) impair.Fate

// paths returns the viewer's link afresh, so that every setting meets the same network.
func (v *viewer) paths() (up, down path) {
	if v.down == nil {
		return impair.NewPath(v.link, v.seed, v.name, impair.Up).Send, impair.NewPath(v.link, v.seed, v.name, impair.Down).Send
	}
	return replayed(cmp.Or(v.up, v.down)), replayed(v.down)
}

// replayed gives a packet the fate of the logged one that was nearest in time.
func replayed(series *analyze.PacketSeries) path {
	return func(now time.Duration, _ int) impair.Fate {
		t := now.Seconds()
		i := sort.SearchFloat64s(series.TimeS, t)
		if i == len(series.TimeS) || i > 0 && t-series.TimeS[i-1] < series.TimeS[i]-t {
			i--
		}
		if series.Dropped[i] {
			return impair.Fate{Drop: impair.DropLoss}
		}
		return impair.Fate{At: now + seconds(float64(series.DelayMillis[i])/1e3)}
	}
}

// entitySize returns the bytes that one entity takes in a snapshot.
func (m *motion) entitySize(derivatives int) int {
	return idSize + numberSize*max(m.axes, 2)*(1+derivatives)
}

func (m *motion) snapshotSize(derivatives int) int {
	return snapshotHeaderSize + m.usualCrowd()*m.entitySize(derivatives)
}
