package whatif

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/disparity/disparity/analyze"
	"github.com/disparity/disparity/cmd/internal/netcode"
	"github.com/disparity/disparity/logformat"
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
	header  probe.Header // of every log, but for node and role; all are on the server's clock
	truth   *analyze.Log
}

func (r *replayer) run(ctx context.Context, t trial, options analyze.Options) (*analyze.Result, error) {
	logs := []*analyze.Log{r.truth}
	if !options.SkipEpisodes { // their causes are found in the packets
		log, err := r.record("proxy", probe.Proxy, func(p *probe.Probe) { r.logPackets(p, t) })
		if err != nil {
			return nil, err
		}
		logs = append(logs, log)
	}
	for i := range r.viewers {
		v := &r.viewers[i]
		log, err := r.record(v.name, probe.Client, func(p *probe.Probe) { r.watch(ctx, p, v, t) })
		if err = cmp.Or(ctx.Err(), err); err != nil {
			return nil, err
		}
		logs = append(logs, log)
	}
	return analyze.Logs(ctx, logs, options)
}

// record returns the log of a node.
func (r *replayer) record(node string, role logformat.Role, write func(*probe.Probe)) (*analyze.Log, error) {
	_, end := r.motion.span()
	header := r.header
	header.Node, header.Role = node, role
	log := analyze.NewLog(header)
	p := probe.Into(log, clock.Func(func() time.Duration { return end }))
	write(p)
	return log, p.Close()
}

func (r *replayer) logTruth(p *probe.Probe) {
	type sample struct {
		*entity
		i int
	}
	var samples []sample
	for i := range r.motion.entities {
		e := &r.motion.entities[i]
		for j := range e.states {
			samples = append(samples, sample{e, j})
		}
	}
	slices.SortStableFunc(samples, func(a, b sample) int { return cmp.Compare(a.stamps[a.i], b.stamps[b.i]) })
	for _, e := range samples {
		s, f := &e.states[e.i], p.At(e.stamps[e.i])
		if e.i > 0 && s.Epoch != e.states[e.i-1].Epoch {
			f.Teleport(e.name)
		}
		f.Position(probe.Position{
			Entity: e.name, X: s.Position.X, Y: s.Position.Y, Z: s.Position.Z,
			VX: s.Velocity.X, VY: s.Velocity.Y, VZ: s.Velocity.Z, HasVelocity: !r.motion.derived,
		})
	}
}

// logPackets logs the fate of snapshots with velocities, the usual kind.
func (r *replayer) logPackets(p *probe.Probe, t trial) {
	for i := range r.viewers {
		r.viewers[i].deliveries(r.motion.snapshotTimes(t.every), r.motion.snapshotSize(1), p)
	}
}

// watch plays one viewer's frames, unless ctx ends first.
func (r *replayer) watch(ctx context.Context, p *probe.Probe, v *viewer, t trial) {
	feeds := r.feeds(v, t)
	for now := v.firstFrame; now <= v.to && ctx.Err() == nil; now += v.frame {
		for _, f := range feeds {
			f.receive(now)
			f.draw(p.At(now), now)
		}
	}
}

// A feed is a client's end of a stream of snapshots. Methods that need the same
// fields share one, since the size of a snapshot can change its fate.
type feed struct {
	motion      *motion
	derivatives int
	specs       []netcode.Spec
	methods     [][]netcode.Remote // by entity, then in the order of specs; nil until it is heard of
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
				motion: m, derivatives: derivatives, methods: make([][]netcode.Remote, len(m.entities)),
				clock:  netcode.ServerClock{Interval: time.Duration(t.every) * m.step},
				coming: v.deliveries(times, m.snapshotSize(derivatives), nil),
			}
			feeds, byDerivatives[derivatives] = append(feeds, f), f
		}
		f.specs = append(f.specs, spec)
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
		f.clock.ObserveSnapshot(d.arrived, f.motion.serverTime(d.sent))
		moment := f.clock.Now(d.arrived)
		for i, known := range f.motion.present(d.sent) {
			for _, spec := range f.specs[len(f.methods[i]):] {
				f.methods[i] = append(f.methods[i], spec.NewRemote())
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
func (f *feed) draw(frame probe.Frame, now time.Duration) {
	if !f.clock.Ready() {
		return
	}
	moment := f.clock.Now(now)
	for i, truth := range f.motion.present(now) {
		e := &f.motion.entities[i]
		for j, method := range f.methods[i] {
			if view, ok := method.Show(moment); ok && view.Epoch >= e.appearedIn[truth.Epoch] {
				frame.Position(probe.Position{Entity: e.name, Method: f.specs[j].String(), X: view.Position.X, Y: view.Position.Y, Z: view.Position.Z})
			}
		}
	}
}
