package netcode

import "time"

var waitMethod = Method{
	Name:    "wait",
	Summary: "nothing moves until the server says so",
	own:     func(_ Spec, p Physics) Own { return &wait{Physics: p} },
}

// wait keeps the server's latest word. The other own methods embed it to sort out stale arrivals.
type wait struct {
	Physics
	confirmed     Body
	confirmedTick int64
	known         bool
}

// accept keeps b unless a body as late is known, and says whether b continues the track before it.
func (w *wait) accept(tick int64, b Body) (accepted, continues bool) {
	if w.known && tick <= w.confirmedTick {
		return false, false
	}
	continues = w.known && b.Epoch == w.confirmed.Epoch
	w.confirmed, w.confirmedTick, w.known = b, tick, true
	return true, continues
}

// view returns the view of a body at a tick.
func (w *wait) view(b *Body, tick int64) View {
	return View{Position: b.Position, Time: time.Duration(tick) * w.Tick, Epoch: b.Epoch}
}

func (w *wait) Apply(int64, Input) {}

func (w *wait) Confirm(_ Moment, tick int64, b Body) float64 {
	w.accept(tick, b)
	return 0
}

func (w *wait) Show(Moment, float64) (View, bool) {
	return w.view(&w.confirmed, w.confirmedTick), w.known
}

func (w *wait) Body() Body { return w.confirmed }
