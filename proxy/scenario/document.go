package scenario

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/disparity/disparity/proxy/internal/linkspec"
)

// A value is a part of a YAML document that knows where it stands, for errors.
// An absent value has no node, and reads as empty.
type value struct {
	node *yaml.Node
	file string
	key  string
	line int
}

// fields are the values of a mapping, by key.
type fields map[string]value

func parseDocument(file string, text []byte) (value, error) {
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	var root value
	for {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF) && root.node == nil:
			return value{}, fmt.Errorf("%s is empty: a scenario needs at least a line like \"link: 4g\"", file)
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return value{}, fmt.Errorf("%s is not valid YAML: %s%s", file, strings.TrimPrefix(err.Error(), "yaml: "), invisibleCause(text))
		}
		next := value{file: file}.child("scenario", document.Content[0].Line, document.Content[0])
		if next.node != nil && root.node != nil {
			return value{}, next.errorf("a second document begins here: keep one scenario in a file")
		}
		if next.node != nil {
			root = next
		}
	}
}

// invisibleCause points out a character that breaks YAML and looks like a space.
func invisibleCause(text []byte) string {
	for i, line := range strings.Split(string(text), "\n") {
		switch {
		case strings.HasPrefix(strings.TrimLeft(line, " "), "\t"):
			return fmt.Sprintf(" (line %d is indented with a tab: use spaces)", i+1)
		case strings.Contains(line, "\u00a0"):
			return fmt.Sprintf(" (line %d has a no-break space: use a plain one)", i+1)
		}
	}
	return ""
}

func (v value) child(key string, line int, node *yaml.Node) value {
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	if node.Tag == "!!null" {
		node = nil
	}
	return value{node: node, file: v.file, key: key, line: line}
}

func (v value) errorf(format string, args ...any) error {
	return fmt.Errorf("%s:%d: %s: %w", v.file, v.line, v.key, fmt.Errorf(format, args...))
}

func (v value) present() bool          { return v.node != nil }
func (v value) is(kind yaml.Kind) bool { return v.node != nil && v.node.Kind == kind }

// mapping refuses a key that is repeated, or not among those known.
func (v value) mapping(known ...string) (fields, error) { return v.mergedMapping(known, new(int)) }

func (v value) mergedMapping(known []string, merges *int) (fields, error) {
	const mostMerges = 32 // an anchor can refer to itself
	if !v.present() {
		return fields{}, nil
	}
	if !v.is(yaml.MappingNode) {
		return nil, v.errorf("expected keys with values, such as \"%s: ...\"", known[0])
	}
	own, merged := fields{}, []value(nil)
	for pair := range slices.Chunk(v.node.Content, 2) {
		field := v.child(pair[0].Value, pair[0].Line, pair[1])
		_, repeated := own[field.key]
		switch {
		case pair[0].Tag == "!!merge":
			merged = append(merged, field.items()...)
		case !slices.Contains(known, field.key):
			return nil, field.errorf("no such key%s", linkspec.Suggest(field.key, known))
		case repeated:
			return nil, field.errorf("it is already given on line %d", own[field.key].line)
		case !field.present():
			return nil, field.errorf("it has no value: give one, or leave the key out")
		default:
			own[field.key] = field
		}
	}
	for _, source := range merged {
		if *merges++; *merges > mostMerges {
			return nil, source.errorf("more than %d merges in one place", mostMerges)
		}
		inherited, err := source.mergedMapping(known, merges)
		if err != nil {
			return nil, err
		}
		for key, field := range inherited {
			if _, given := own[key]; !given {
				own[key] = field
			}
		}
	}
	return own, nil
}

// items returns the entries of a list. Anything else counts as a list of one.
func (v value) items() []value {
	switch {
	case !v.present():
		return nil
	case !v.is(yaml.SequenceNode):
		return []value{v}
	}
	var items []value
	for _, node := range v.node.Content {
		items = append(items, v.child(v.key, node.Line, node))
	}
	return items
}

func (v value) text() (string, error) {
	if !v.is(yaml.ScalarNode) {
		return "", v.errorf("expected one value, not a list or more keys (an IPv6 address needs quotes)")
	}
	return strings.TrimSpace(v.node.Value), nil
}

// read parses the value of key into *into, if the key is there.
func read[T any](f fields, key string, into *T, parse func(string) (T, error)) error {
	v, given := f[key]
	if !given {
		return nil
	}
	text, err := v.text()
	if err != nil {
		return err
	}
	if *into, err = parse(text); err != nil {
		return v.errorf("%w", err)
	}
	return nil
}

// require checks that the mapping v, whose fields are f, has a key.
func (v value) require(f fields, key string) error {
	if _, given := f[key]; !given {
		return v.errorf("this entry needs the key %q", key)
	}
	return nil
}
