package analyze

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/disparity/disparity/analyze/internal/session"
	"github.com/disparity/disparity/analyze/internal/store"
	"github.com/disparity/disparity/analyze/internal/track"
)

// A filter keeps the names that match any of its patterns, and remembers what it was shown.
type filter struct {
	what     string
	patterns []string
	used     map[string]bool // patterns that matched
	seen     map[string]bool
}

func newFilter(what string, patterns []string) *filter {
	return &filter{what: what, patterns: patterns, used: map[string]bool{}, seen: map[string]bool{}}
}

// matches reports whether name fits a pattern in which * stands for any text.
func matches(pattern, name string) bool {
	parts := strings.Split(pattern, "*")
	rest, ok := strings.CutPrefix(name, parts[0])
	if !ok || len(parts) == 1 {
		return ok && rest == ""
	}
	for _, part := range parts[1 : len(parts)-1] {
		if _, rest, ok = strings.Cut(rest, part); !ok {
			return false
		}
	}
	return strings.HasSuffix(rest, parts[len(parts)-1])
}

func (f *filter) keeps(name string) bool {
	if len(f.patterns) == 0 {
		return true
	}
	kept := false
	f.seen[name] = true
	for _, pattern := range f.patterns {
		if matches(pattern, name) {
			f.used[pattern], kept = true, true
		}
	}
	return kept
}

// check refuses a filter that kept nothing, and warns of a pattern that matched nothing.
func (f *filter) check(remarks *session.Remarks) error {
	for _, pattern := range f.patterns {
		if f.used[pattern] || len(f.seen) == 0 {
			continue
		}
		text := fmt.Sprintf("no %s matches %s; the logs have %s", f.what, pattern, session.Some(slices.Sorted(maps.Keys(f.seen))))
		if len(f.used) == 0 {
			return fmt.Errorf("%w: %s", ErrNothingJoined, text)
		}
		remarks.Warnings.Add("", "%s", text)
	}
	return nil
}

func (a *analysis) chooseSessions(all []*session.Session) ([]*session.Session, error) {
	f := newFilter("session", a.Sessions)
	kept := slices.DeleteFunc(all, func(s *session.Session) bool { return !f.keeps(s.Name) })
	return kept, f.check(&a.remarks)
}

func viewOf(t *store.Track) View {
	if t.Own {
		return Own
	}
	return Remote
}

// chooseTracks sorts the tracks that the filters keep into clients and groups.
func (a *analysis) chooseTracks() error {
	clients, entities, methods := newFilter("client", a.Clients), newFilter("entity", a.Entities), newFilter("method", a.Methods)
	views, labels := newFilter("view", nil), newFilter("label", nil)
	if a.View != "" {
		views.patterns = []string{string(a.View)}
	}
	for _, key := range slices.Sorted(maps.Keys(a.Labels)) {
		labels.patterns = append(labels.patterns, key+"="+a.Labels[key])
	}
	labels.seen["none"] = true
	for _, s := range a.sessions {
		for _, member := range s.Clients {
			c := &client{Member: member, labels: member.Labels(), entities: entities, methods: methods}
			if !clients.keeps(member.Name) || !a.hasLabels(c, labels) {
				continue
			}
			a.clients = append(a.clients, c)
			c.formGroups(a, func(t *store.Track) bool {
				entity, method, view := entities.keeps(member.ServerID(t.Entity)), methods.keeps(t.Method), views.keeps(string(viewOf(t)))
				return entity && method && view
			})
			a.groups = append(a.groups, c.groups...)
		}
	}
	for _, f := range []*filter{clients, labels, entities, methods, views} {
		if err := f.check(&a.remarks); err != nil {
			return err
		}
	}
	a.checkMap()
	return nil
}

func (a *analysis) hasLabels(c *client, f *filter) bool {
	for key, value := range c.labels {
		delete(f.seen, "none")
		f.keeps(key + "=" + value)
	}
	for key, pattern := range a.Labels {
		if value, ok := c.labels[key]; !ok || !matches(pattern, value) {
			return false
		}
	}
	return true
}

func (c *client) formGroups(a *analysis, keeps func(*store.Track) bool) {
	tracks := slices.DeleteFunc(slices.Clone(c.Tracks), func(t *store.Track) bool { return !keeps(t) })
	slices.SortFunc(tracks, func(p, q *store.Track) int {
		return cmp.Or(cmp.Compare(viewOf(q), viewOf(p)), cmp.Compare(p.Method, q.Method), cmp.Compare(p.Entity, q.Entity))
	})
	breaks := c.Breaks()
	var g *group
	for _, t := range tracks {
		if g == nil || g.view != viewOf(t) || g.method != t.Method {
			g = &group{client: c, view: viewOf(t), method: t.Method}
			c.groups = append(c.groups, g)
		}
		source := track.Source{Track: t, Base: c.Base, Breaks: breaks[t.Entity], From: a.from, To: a.to}
		if c.Problem == "" {
			source.Truth = c.Session.Truths[c.ServerID(t.Entity)]
		}
		g.tracks = append(g.tracks, &shownTrack{Source: source})
	}
}

// checkMap warns of a renaming that renames nothing, which is probably misspelt.
func (a *analysis) checkMap() {
	if len(a.Map) == 0 {
		return
	}
	unused := maps.Clone(a.Map)
	for _, s := range a.sessions {
		for _, c := range s.Clients {
			for _, t := range c.Tracks {
				delete(unused, t.Entity)
				delete(unused, c.Name+"/"+t.Entity)
			}
		}
		for _, proxy := range s.Proxies {
			for flow := range proxy.Packets {
				delete(unused, flow.Addr)
				delete(unused, flow.Client)
			}
		}
	}
	for _, key := range slices.Sorted(maps.Keys(unused)) {
		a.remarks.Warnings.Add("--map "+key+"="+unused[key], "no client's id or packet's address is called that; the client's id comes first, then the server's")
	}
}
