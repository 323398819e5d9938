package whatif

import (
	"context"
	"time"

	"github.com/disparity/disparity/analyze"
	"github.com/disparity/disparity/cmd/internal/netcode"
	"github.com/disparity/disparity/probe"
	"github.com/disparity/disparity/probe/clock"
)

// A trial is some methods at one snapshot rate, replayed for every viewer and analysed together.
type trial struct {
	every int // ticks from one snapshot to the next
	specs []netcode.Spec
}

// A replayer holds what all trials share. It does not change once made.
type replayer struct {
	motion  *motion
	viewers []viewer
	header  probe.Header // the server's; all logs are on its clock
}

func (r *replayer) run(ctx context.Context, t trial, options analyze.Options) (*analyze.Result, error) {
	_, end := r.motion.span()
	var logs []*analyze.Log
	record := func(header probe.Header, write func(*probe.Probe)) error {
		log := analyze.NewLog(header)
		p := probe.Into(log, clock.Func(func() time.Duration { return end }))
		write(p)
		logs = append(logs, log)
		return p.Close()
	}
	if err := record(r.header, r.logTruth); err != nil {
		return nil, err
	}
	if !options.SkipEpisodes { // their causes are found in the packets
		header := r.header
		header.Node, header.Role = "proxy", probe.Proxy
		if err := record(header, func(p *probe.Probe) { r.logPackets(p, t) }); err != nil {
			return nil, err
		}
	}
	for i := range r.viewers {
		header := r.header
		header.Node, header.Role = r.viewers[i].name, probe.Client
		if err := record(header, func(p *probe.Probe) { r.watch(p, &r.viewers[i], t) }); err != nil {
			return nil, err
		}
	}
	return analyze.Logs(ctx, logs, options)
}

func (r *replayer) logTruth(p *probe.Probe) {
	next := make([]int, len(r.motion.entities))
	for _, tick := range r.motion.ticks {
		for i, e := range r.motion.entities {
			for ; next[i] < len(e.states) && e.states[next[i]].Time <= tick; next[i]++ {
				s := &e.states[next[i]]
				f := p.At(s.Time)
				if next[i] > 0 && s.Epoch != e.states[next[i]-1].Epoch {
					f.Teleport(e.name)
				}
				f.Position(probe.Position{
					Entity: e.name, X: s.Position.X, Y: s.Position.Y, Z: s.Position.Z,
					VX: s.Velocity.X, VY: s.Velocity.Y, VZ: s.Velocity.Z, HasVelocity: !r.motion.derived,
				})
			}
		}
	}
}

// logPackets logs the fate of snapshots with velocities, the usual kind.
func (r *replayer) logPackets(p *probe.Probe, t trial) {
	for i := range r.viewers {
		r.viewers[i].deliveries(r.motion.snapshotTimes(t.every), r.motion.snapshotSize(1), p)
	}
}

// watch plays one viewer's frames.
func (r *replayer) watch(p *probe.Probe, v *viewer, t trial) {
	feeds := r.feeds(v, t)
	truth := make([]*netcode.State, len(r.motion.entities))
	for now := v.from + v.frame; now <= v.to; now += v.frame {
		for i := range truth {
			truth[i] = r.motion.entities[i].at(now)
		}
		for _, f := range feeds {
			f.receive(now)
			f.draw(p.At(now), now, truth)
		}
	}
}

// A feed is a client's end of a stream of snapshots. Methods that need the same
// fields share one, since the size of a snapshot can change its fate.
type feed struct {
	entities    []entity
	derivatives int
	specs       []netcode.Spec
	methods     [][]netcode.Remote // by entity, then in the order of specs
	clock       netcode.ServerClock
	coming      []delivery
}

func (r *replayer) feeds(v *viewer, t trial) []*feed {
	m := r.motion
	times := m.snapshotTimes(t.every)
	var feeds []*feed
	byDerivatives := map[int]*feed{}
	for _, spec := range t.specs {
		derivatives := spec.Method().Derivatives
		f := byDerivatives[derivatives]
		if f == nil {
			f = &feed{
				entities: m.entities, derivatives: derivatives, methods: make([][]netcode.Remote, len(m.entities)),
				clock:  netcode.ServerClock{Interval: time.Duration(t.every) * m.step},
				coming: v.deliveries(times, m.snapshotSize(derivatives), nil),
			}
			feeds, byDerivatives[derivatives] = append(feeds, f), f
		}
		f.specs = append(f.specs, spec)
		for i := range f.methods {
			f.methods[i] = append(f.methods[i], spec.NewRemote())
		}
	}
	return feeds
}

// receive hands the methods what has arrived by now: all that they ever learn.
func (f *feed) receive(now time.Duration) {
	for ; len(f.coming) > 0 && f.coming[0].arrived <= now; f.coming = f.coming[1:] {
		d := f.coming[0]
		if d.roundTrip >= 0 {
			f.clock.ObserveRoundTrip(d.arrived, d.roundTrip)
		}
		f.clock.ObserveSnapshot(d.arrived, d.sent)
		moment := f.clock.Now(d.arrived)
		for i := range f.entities {
			known := f.entities[i].at(d.sent)
			if known == nil {
				continue
			}
			state := *known
			if f.derivatives < 2 {
				state.Acceleration = netcode.Vec{}
			}
			if f.derivatives < 1 {
				state.Velocity = netcode.Vec{}
			}
			for _, method := range f.methods[i] {
				method.Receive(moment, state)
			}
		}
	}
}

// draw logs a frame. The truth only decides what is there to be measured: an
// entity that is absent, or back but not yet heard of, is not.
func (f *feed) draw(frame probe.Frame, now time.Duration, truth []*netcode.State) {
	if !f.clock.Ready() {
		return
	}
	moment := f.clock.Now(now)
	for i, e := range f.entities {
		if truth[i] == nil {
			continue
		}
		for j, method := range f.methods[i] {
			if view, ok := method.Show(moment); ok && view.Epoch >= e.appearedIn[truth[i].Epoch] {
				frame.Position(probe.Position{Entity: e.name, Method: f.specs[j].String(), X: view.Position.X, Y: view.Position.Y, Z: view.Position.Z})
			}
		}
	}
}
