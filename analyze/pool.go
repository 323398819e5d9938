package analyze

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/disparity/disparity/analyze/internal/session"
)

// A pool is the clients whose figures may be averaged.
type pool struct {
	name    string
	labels  map[string]string // that all its clients share
	clients []*client
}

func labelText(labels map[string]string) string {
	var pairs []string
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		value := labels[key]
		if strings.ContainsAny(value, ` "`) {
			value = fmt.Sprintf("%q", value)
		}
		pairs = append(pairs, key+"="+value)
	}
	return strings.Join(pairs, " ")
}

// conditions returns the labels that must agree for sessions to be pooled unasked.
func conditions(s *session.Session) map[string]string {
	labels := maps.Clone(s.Server.Header.Labels)
	delete(labels, "seed")
	return labels
}

// poolLabels returns the labels that decide a client's pool.
func (a *analysis) poolLabels(c *client) map[string]string {
	if len(a.By) == 0 {
		return conditions(c.Session)
	}
	labels := map[string]string{}
	for _, key := range a.By {
		if value, ok := c.labels[key]; ok {
			labels[key] = value
		} else if key == "session" {
			labels[key] = c.Session.Name
		} else if key == "client" {
			labels[key] = c.Name
		}
	}
	return labels
}

func (a *analysis) formPools() error {
	byName, known := map[string]*pool{}, map[string]bool{"session": true, "client": true}
	for _, c := range a.clients {
		c.pool = labelText(a.poolLabels(c))
		for key := range c.labels {
			known[key] = true
		}
		if c.Hosts() {
			continue
		}
		p := byName[c.pool]
		if p == nil {
			p = &pool{name: c.pool, labels: maps.Clone(c.labels)}
			maps.Copy(p.labels, a.poolLabels(c))
			byName[c.pool], a.pools = p, append(a.pools, p)
		}
		defining := a.poolLabels(c)
		maps.DeleteFunc(p.labels, func(key, value string) bool { return c.labels[key] != value && defining[key] != value })
		p.clients = append(p.clients, c)
	}
	for _, key := range a.By {
		if !known[key] {
			return fmt.Errorf("--by %s: no log has that label; there are %s", key, session.Some(slices.Sorted(maps.Keys(known))))
		}
	}
	slices.SortFunc(a.pools, func(p, q *pool) int { return cmp.Compare(p.name, q.name) })
	a.notePools()
	for _, p := range a.pools {
		a.checkEvenness(p)
	}
	return nil
}

func (a *analysis) notePools() {
	if len(a.By) == 0 && len(a.pools) > 1 {
		a.remarks.Notes.Add("", "the sessions' labels differ, so they form %d pools that are not averaged; --by LABEL pools them by that label alone", len(a.pools))
	}
	for _, p := range a.pools {
		first := labelText(conditions(p.clients[0].Session))
		for _, c := range p.clients {
			if other := labelText(conditions(c.Session)); other != first {
				a.remarks.Notes.Add(p.name, "--by averages sessions whose labels differ, such as [%s] and [%s]", first, other)
				break
			}
		}
	}
}

// checkEvenness warns of pooled rows that cannot be compared, because they are of different clients.
func (a *analysis) checkEvenness(p *pool) {
	for _, view := range []View{Remote, Own} {
		clients, counts := map[*client]bool{}, map[string]int{}
		for _, c := range p.clients {
			for _, g := range c.groups {
				if g.view == view && g.samples > 0 {
					clients[c] = true
					counts[g.method]++
				}
			}
		}
		maps.DeleteFunc(counts, func(_ string, n int) bool { return n == len(clients) })
		if len(counts) > 0 {
			a.remarks.Warnings.Add(p.name, "not every client ran %s, so the pooled %s rows also differ by their clients; compare methods within one client, or by the verdicts",
				session.Some(slices.Sorted(maps.Keys(counts))), view)
		}
	}
}

// methodRows returns the pool's groups by view and method.
func (p *pool) methodRows() [][]*group {
	var groups []*group
	for _, c := range p.clients {
		groups = append(groups, c.groups...)
	}
	order := func(g, h *group) int { return cmp.Or(cmp.Compare(h.view, g.view), cmp.Compare(g.method, h.method)) }
	slices.SortStableFunc(groups, order)
	var rows [][]*group
	for i, g := range groups {
		if i == 0 || order(groups[i-1], g) != 0 {
			rows = append(rows, nil)
		}
		rows[len(rows)-1] = append(rows[len(rows)-1], g)
	}
	return rows
}
