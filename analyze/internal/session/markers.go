package session

import (
	"cmp"
	"math"
	"slices"
	"sort"

	"github.com/disparity/disparity/analyze/internal/align"
)

// A Marker is a tester's note, on the session's axis.
type Marker struct {
	T          float64
	Node, Text string
	Client     *Member // nil if it was made on the server or a proxy
}

func (s *Session) placeMarkers() {
	place := func(base align.Timebase, node string, client *Member) {
		for _, e := range base.Node.Markers {
			if at := base.At(e.Stamp); !math.IsNaN(at) {
				s.markers = append(s.markers, Marker{at, node, e.Text, client})
			}
		}
	}
	place(s.Base, s.Server.Header.Node, nil)
	for _, client := range s.Clients {
		place(client.Base, client.Name, client)
	}
	for _, proxy := range s.Proxies {
		if proxy.Problem == "" {
			place(proxy.Base, proxy.Name, nil)
		}
	}
	slices.SortStableFunc(s.markers, func(a, b Marker) int { return cmp.Compare(a.T, b.T) })
}

// MarkersBetween returns the markers of a span, in order.
func (s *Session) MarkersBetween(from, to float64) []Marker {
	rest := s.markers[sort.Search(len(s.markers), func(i int) bool { return s.markers[i].T >= from }):]
	return rest[:sort.Search(len(rest), func(i int) bool { return rest[i].T > to })]
}
