package track

const (
	// spikeSeconds of the entity's movement is the least by which a spike stands out.
	spikeSeconds = 0.025
	// spikeGap is the longest lull within one spike.
	spikeGap = 0.25
)

// A Spike is a span in which a track's disparity is far above its usual.
type Spike struct {
	Start, End  float64
	PeakT, Peak float64
	Usual       float64 // the track's median disparity while moving
	Speed       float64 // how fast the entity can be expected to move

	// Held marks a gap between frames. Its peak is how wrong the last position
	// had become by the next, which matters only if the screen stood still.
	Held bool
}

func (m *Meter) spikes(source *Source, r *Reading) []Spike {
	const probes = 256
	truth, frame := source.Truth, r.StepTime/float64(max(r.Steps, 1))
	values := m.costs[:0]
	for _, moving := range []bool{true, false} {
		for n := 0; n < min(probes, 2*len(m.Times)) && (moving || len(values) < probes/16); n++ {
			if i := spread(n, len(m.Times)); !moving || m.Speeds[i] > truth.Still {
				values = append(values, r.Disparities[i])
			}
		}
	}
	m.costs = values
	usual, high := rank(values, 0.5), rank(values, 0.75)
	margin := spikeSeconds * truth.Pace
	if margin == 0 {
		margin = leastSnap
	}
	// A spike must reach the threshold, and lasts while it stays above the floor.
	threshold := 1.25*high + margin
	floor := (high + threshold) / 2

	var spikes []Spike
	for i := 0; i < len(r.Disparities) && r.Max > threshold; i++ {
		if r.Disparities[i] <= floor {
			continue
		}
		s := Spike{Start: m.Times[i], End: m.Times[i], Usual: usual}
		for ; i < len(r.Disparities) && m.Times[i]-s.End <= spikeGap+2*frame; i++ {
			if d := r.Disparities[i]; d > floor {
				s.End = m.Times[i]
				if d > s.Peak {
					s.Peak, s.PeakT, s.Speed = d, m.Times[i], max(truth.Pace, m.Speeds[i])
				}
			}
		}
		i--
		if s.End += frame; s.Peak > threshold {
			spikes = append(spikes, s)
		}
	}
	return m.appendHeld(spikes, source, usual, threshold, 3*frame)
}

// appendHeld adds the gaps between frames that are longer than long, and that no record explains.
func (m *Meter) appendHeld(spikes []Spike, source *Source, usual, threshold, long float64) []Spike {
	truth, cursor := source.Truth, source.Truth.Cursor()
	for i := 1; i < len(m.Frames) && m.longestGap > long; i++ {
		before, f := &m.Frames[i-1], &m.Frames[i]
		if f.T-before.T <= long || anyBetween(source.Breaks, before.T, f.T) || truth.JumpsBetween(before.T, f.T) {
			continue
		}
		if position, ok := cursor.Seek(f.T); ok && before.Minus(position).Length() > threshold {
			peak := before.Minus(position).Length()
			spikes = append(spikes, Spike{Start: before.T, End: f.T, PeakT: f.T, Peak: peak, Usual: usual, Speed: truth.Pace, Held: true})
		}
	}
	return spikes
}
