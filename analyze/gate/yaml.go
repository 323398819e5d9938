package gate

import (
	"errors"
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"
)

// A lineError is a complete message about one line. The file's name and a colon go before it.
type lineError struct {
	line int
	err  error
}

func (e *lineError) Error() string { return fmt.Sprintf("%d: %v", e.line, e.err) }

func resolved(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

func isNull(node *yaml.Node) bool { return node.Kind == yaml.ScalarNode && node.Tag == "!!null" }

// eachPair visits a mapping. An error from visit gets the key and its line put
// before it, unless it has a line already.
func eachPair(node *yaml.Node, visit func(key string, value *yaml.Node) error) error {
	if node = resolved(node); node.Kind != yaml.MappingNode {
		return &lineError{node.Line, errors.New("expected `key: value` pairs, with a space after each colon; " + budgetExample)}
	}
	seen := map[string]bool{}
	for i := 0; i < len(node.Content); i += 2 {
		key := resolved(node.Content[i])
		err := errors.New("is given twice")
		if !seen[key.Value] {
			seen[key.Value] = true
			err = visit(key.Value, resolved(node.Content[i+1]))
		}
		if _, placed := errors.AsType[*lineError](err); placed {
			return err
		} else if err != nil {
			return &lineError{key.Line, fmt.Errorf("%q %w", key.Value, err)}
		}
	}
	return nil
}

// text returns a scalar as it was written, so that 1.10 and no stay what they look like.
func text(node *yaml.Node) (string, error) {
	node = resolved(node)
	value := strings.TrimSpace(node.Value)
	switch {
	case node.Kind != yaml.ScalarNode:
		return "", errors.New("needs a single value")
	case isNull(node) || value == "":
		return "", errors.New("has no value")
	}
	return value, nil
}

func scalar[T any](into *T, parse func(string) (T, error)) func(*yaml.Node) error {
	return func(node *yaml.Node) error {
		value, err := text(node)
		if err == nil {
			*into, err = parse(value)
		}
		return err
	}
}

// names reads one name, or a list of them.
func names(into *[]string) func(*yaml.Node) error {
	return func(node *yaml.Node) error {
		items := []*yaml.Node{node}
		if node.Kind == yaml.SequenceNode {
			items = node.Content
		}
		if len(items) == 0 {
			return errors.New("is an empty list: name something, or leave the key out")
		}
		for _, item := range items {
			name, err := text(item)
			if err != nil {
				return err
			}
			if item == node && item.Style == 0 && strings.Contains(name, ",") {
				return fmt.Errorf("needs brackets around a list, as in [%s], or quotes around one name", name)
			}
			*into = append(*into, name)
		}
		return nil
	}
}
