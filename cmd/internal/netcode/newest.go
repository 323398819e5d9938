package netcode

var newestMethod = Method{
	Name:    "newest",
	Summary: "the last position received",
	remote:  func(Spec) Remote { return &newest{} },
}

// newest keeps the latest state. Other methods embed it to sort out stale arrivals.
type newest struct {
	state State
	known bool
}

// accept keeps s unless a state as late is known, and says whether s continues the track before it.
func (n *newest) accept(s State) (accepted, continues bool) {
	if n.known && s.Time <= n.state.Time {
		return false, false
	}
	continues = n.known && s.Epoch == n.state.Epoch
	n.state, n.known = s, true
	return true, continues
}

func (n *newest) Receive(_ Moment, s State) { n.accept(s) }

func (n *newest) Show(Moment) (View, bool) { return n.state.view(), n.known }

func (s *State) view() View { return View{Position: s.Position, Time: s.Time, Epoch: s.Epoch} }

// towards returns the view a share u of the way from v to w, in place and in time.
func (v View) towards(w View, u float64) View {
	return View{Position: v.Position.Lerp(w.Position, u), Time: v.Time + scale(w.Time-v.Time, u), Epoch: w.Epoch}
}
