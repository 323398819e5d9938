package analyze

import (
	"cmp"
	"math"
	"slices"
	"sort"

	"github.com/montanaflynn/stats"

	"github.com/disparity/disparity/analyze/internal/session"
	"github.com/disparity/disparity/analyze/internal/store"
	"github.com/disparity/disparity/analyze/internal/track"
)

type shotKey struct{ id, shooter string }

// A ruling is the server's judgement of a shot.
type ruling struct {
	*store.Shot
	at float64
}

// rulings holds the server's shots, each list in order of time.
type rulings map[shotKey][]ruling

func indexRulings(s *session.Session) rulings {
	index, base := rulings{}, s.Base
	for i := range s.Server.Shots {
		shot := &s.Server.Shots[i]
		key := shotKey{shot.ID, shot.Entity}
		index[key] = append(index[key], ruling{shot, base.At(shot.Stamp)})
	}
	for _, list := range index {
		slices.SortStableFunc(list, func(p, q ruling) int { return cmp.Compare(p.at, q.at) })
	}
	return index
}

// find returns the ruling on a shot. If its id is used again, that is the nearest in time.
func (index rulings) find(id, shooter string, fired float64) ruling {
	list := index[shotKey{id, shooter}]
	if list == nil {
		list = index[shotKey{id, ""}]
	}
	if list == nil {
		return ruling{}
	}
	i := sort.Search(len(list)-1, func(i int) bool { return list[i].at >= fired })
	if i > 0 && fired-list[i-1].at < list[i].at-fired {
		i--
	}
	return list[i]
}

func (a *analysis) addHits(r *Result, c *client, judged rulings) {
	hits := Hits{Session: c.Session.Name, Client: c.Name}
	base := c.Base
	// Where the server had each target that it ruled hit, at the time that the shooter fired.
	sightings := map[store.Key][]track.Sighting{}
	for _, shot := range c.Shots {
		fired := base.At(shot.Stamp)
		if !a.within(fired) {
			continue
		}
		ruling := judged.find(shot.ID, c.ServerID(shot.Entity), fired)
		switch {
		case ruling.Shot == nil:
			hits.Unjudged++
			continue
		case shot.Hit && ruling.Hit:
			hits.BothHit++
		case shot.Hit:
			hits.ClientOnly++
		case ruling.Hit:
			hits.ServerOnly++
		default:
			hits.BothMissed++
		}
		hits.Shots++
		if truth := c.Session.Truths[ruling.Target]; ruling.Hit && truth != nil && c.ServerID(shot.Target) == ruling.Target {
			cursor := truth.Cursor()
			if position, ok := cursor.Seek(ruling.at); ok {
				key := store.Key{Entity: shot.Target, Method: shot.Method}
				sightings[key] = append(sightings[key], track.Sighting{T: fired, Vector: position})
			}
		}
	}
	if hits.Shots+hits.Unjudged == 0 {
		return
	}
	hits.Agreement = figure(float64(hits.BothHit+hits.BothMissed) / float64(hits.Shots))
	hits.Confirmed = figure(float64(hits.BothHit) / float64(hits.BothHit+hits.ClientOnly))
	hits.BehindCover = c.behindCover(sightings)
	r.Hits = append(r.Hits, hits)
}

// behindCover returns the mean distance from the sightings to what the client
// showed: by the shot's method, else by the first that it logs for the target.
func (c *client) behindCover(sightings map[store.Key][]track.Sighting) *float64 {
	var distances stats.Float64Data
	var shown track.Shown
	for _, t := range c.Tracks {
		named, unnamed := store.Key{Entity: t.Entity, Method: t.Method}, store.Key{Entity: t.Entity}
		wanted := slices.Concat(sightings[named], sightings[unnamed])
		if len(wanted) == 0 {
			continue
		}
		delete(sightings, named)
		delete(sightings, unnamed)
		shown.Load(&track.Source{Track: t, Base: c.Base, From: math.Inf(-1), To: math.Inf(1)})
		for _, s := range wanted {
			// A shot is aimed by the frame on the screen, which may be logged just after it.
			i := sort.Search(len(shown.Frames), func(i int) bool { return shown.Frames[i].T > s.T+1e-3 }) - 1
			if i >= 0 && s.T-shown.Frames[i].T <= track.MaxGap {
				distances = append(distances, shown.Frames[i].Minus(s.Vector).Length())
			}
		}
	}
	mean, _ := distances.Mean() // NaN for none
	return figure(mean)
}
