package experiment

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/disparity/disparity/cmd/internal/game"
	"github.com/disparity/disparity/cmd/internal/game/world"
	"github.com/disparity/disparity/proxy/scenario"
)

// A setting is one key of a match, unparsed, with its line.
type setting struct {
	key, value string
	line       int
	links      [][]setting // only for the key "links": the players' own link settings, in turn
}

type settingKind int

const (
	unknownSetting settingKind = iota
	castSetting                // who plays
	gameSetting
	linkSetting
)

func kindOf(key string) settingKind {
	isLinkKey := func(s scenario.Setting) bool {
		return key == s.Name || s.Directional && (key == "up-"+s.Name || key == "down-"+s.Name)
	}
	switch {
	case key == "players", key == "observers", key == "links":
		return castSetting
	case slices.ContainsFunc(game.Keys(), func(k game.Key) bool { return k.Name == key }):
		return gameSetting
	case key == "network", slices.ContainsFunc(scenario.Settings(), isLinkKey):
		return linkSetting
	}
	return unknownSetting
}

func readSettings(n *yaml.Node) ([]setting, error) {
	entries, err := entriesOf(n, "settings")
	if err != nil {
		return nil, err
	}
	settings := make([]setting, len(entries))
	for i, entry := range entries {
		if settings[i], err = readSetting(entry); err != nil {
			return nil, err
		}
	}
	return settings, nil
}

func readSetting(entry entry) (s setting, err error) {
	s = setting{key: entry.name, line: entry.value.Line}
	switch {
	case kindOf(s.key) == unknownSetting:
		return s, errorAt(entry.key, "unknown setting %q: use players, observers, network, links, or the name of a flag of lagproxy or refgame", s.key)
	case s.key == "links":
		return s, s.readLinks(entry.value)
	case entry.value.Kind == yaml.SequenceNode:
		return s, errorAt(entry.value, "%s takes one value here: a list of values belongs under matrix", s.key)
	case s.key == "network":
		s.key = "preset"
	}
	s.value, err = scalarOf(entry.value, entry.name)
	return s, err
}

// readLinks reads a list whose items are names of presets, or link settings.
func (s *setting) readLinks(n *yaml.Node) error {
	items, err := itemsOf(n, "links")
	if err != nil {
		return err
	}
	if len(items) > world.MaxPlayers {
		return errorAt(n, "there are %d links, and at most %d players", len(items), world.MaxPlayers)
	}
	var words []string
	for _, item := range items {
		entries := []entry{{"preset", item, item}}
		if item.Kind != yaml.ScalarNode {
			if entries, err = entriesOf(item, "a link"); err != nil {
				return err
			}
		}
		var link []setting
		var pairs []string
		for _, entry := range entries {
			if kindOf(entry.name) != linkSetting {
				return errorAt(entry.key, "%q is not a setting of a link: use the name of a flag of lagproxy", entry.name)
			}
			one, err := readSetting(entry)
			if err != nil {
				return err
			}
			link, pairs = append(link, one), append(pairs, one.key+"="+one.value)
		}
		s.links, words = append(s.links, link), append(words, strings.Join(pairs, " "))
	}
	s.value = strings.Join(words, "; ")
	return nil
}

// An axis is one dimension of the matrix.
type axis struct {
	name   string
	line   int
	levels []level
}

// A level is one value of an axis, and the settings that it stands for.
type level struct {
	name     string
	settings []setting
}

func readMatrix(n *yaml.Node) ([]axis, error) {
	entries, err := entriesOf(n, "the matrix")
	if err != nil {
		return nil, err
	}
	var axes []axis
	variedBy := map[string]string{}
	for _, entry := range entries {
		a, err := readAxis(entry)
		if err != nil {
			return nil, err
		}
		for _, l := range a.levels {
			for _, s := range l.settings {
				if other, taken := variedBy[s.key]; taken && other != a.name {
					return nil, errorAt(&yaml.Node{Line: s.line}, "%s is already varied by the axis %s: keep it in one", s.key, other)
				}
				variedBy[s.key] = a.name
			}
		}
		axes = append(axes, a)
	}
	return axes, nil
}

// readAxis reads the values of one setting, or named bundles of settings.
func readAxis(e entry) (axis, error) {
	a := axis{name: e.name, line: e.key.Line}
	switch {
	case e.name == "methods" || e.name == "method":
		return a, errorAt(e.key, "methods all share each run: list them under methods, outside the matrix")
	case e.name == "seed" || e.name == "experiment" || e.name == "host":
		return a, errorAt(e.key, "%s is a label of the logs already: give the axis another name", e.name)
	case e.value.Kind == yaml.MappingNode:
		return a, a.readBundles(e.value)
	}
	values, err := itemsOf(e.value, e.name)
	if err != nil {
		return a, err
	}
	seen := map[string]bool{}
	for _, value := range values {
		s, err := readSetting(entry{e.name, e.key, value})
		if err != nil {
			return a, err
		}
		if seen[s.value] {
			return a, errorAt(value, "%s lists %s twice: keep one", e.name, s.value)
		}
		seen[s.value] = true
		a.levels = append(a.levels, level{s.value, []setting{s}})
	}
	return a, nil
}

func (a *axis) readBundles(n *yaml.Node) error {
	bundles, err := entriesOf(n, a.name)
	switch {
	case err != nil:
		return err
	case len(bundles) == 0 || len(bundles) > maxRuns:
		return errorAt(n, "the axis %s has %d values: give 1 to %d", a.name, len(bundles), maxRuns)
	}
	for _, bundle := range bundles {
		settings, err := readSettings(bundle.value)
		if err != nil {
			return err
		}
		a.levels = append(a.levels, level{bundle.name, settings})
	}
	return nil
}
