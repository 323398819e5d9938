package experiment

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// An entry is one key of a YAML mapping, with its value.
type entry struct {
	name       string
	key, value *yaml.Node
}

func resolved(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

// entriesOf returns a mapping's entries in order. A key with nothing after it is
// an empty mapping. what names the mapping in errors.
func entriesOf(n *yaml.Node, what string) ([]entry, error) {
	if n = resolved(n); n.Tag == "!!null" {
		return nil, nil
	}
	if n.Kind != yaml.MappingNode {
		return nil, errorAt(n, "%s must be lines of the form key: value", what)
	}
	var entries []entry
	seen := map[string]int{}
	for pair := range slices.Chunk(n.Content, 2) {
		name, err := scalarOf(pair[0], "a key")
		if err != nil {
			return nil, err
		}
		if line, twice := seen[name]; twice {
			return nil, errorAt(pair[0], "%s is already given on line %d: keep one", name, line)
		}
		seen[name] = pair[0].Line
		entries = append(entries, entry{name, pair[0], resolved(pair[1])})
	}
	return entries, nil
}

func scalarOf(n *yaml.Node, what string) (string, error) {
	n = resolved(n)
	text := strings.TrimSpace(n.Value)
	switch {
	case n.Kind != yaml.ScalarNode:
		return "", errorAt(n, "%s takes one value here, not several", what)
	case n.Tag == "!!null" || text == "":
		return "", errorAt(n, "%s has no value", what)
	}
	return text, nil
}

// itemsOf returns a list's items. Anything else is a list of one.
func itemsOf(n *yaml.Node, what string) ([]*yaml.Node, error) {
	if n = resolved(n); n.Kind != yaml.SequenceNode {
		return []*yaml.Node{n}, nil
	}
	if len(n.Content) == 0 {
		return nil, errorAt(n, "the list of %s is empty", what)
	}
	items := make([]*yaml.Node, len(n.Content))
	for i, item := range n.Content {
		items[i] = resolved(item)
	}
	return items, nil
}
