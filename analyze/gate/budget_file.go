package gate

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/disparity/disparity/analyze"
)

const (
	budgetVersion  = 1
	maxBudgetBytes = 1 << 20
	budgetExample  = "a budget looks like `limits: [{max: {p95: 0.5}}]`"
)

// ReadBudget reads a budget file, in YAML or JSON. Errors give name and the line.
func ReadBudget(r io.Reader, name string) (*Budget, error) {
	root, err := readDocument(r)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	budget, err := parseBudget(root)
	if err != nil {
		return nil, fmt.Errorf("%s:%w", name, err)
	}
	return budget, nil
}

func readDocument(r io.Reader) (*yaml.Node, error) {
	text, err := io.ReadAll(io.LimitReader(r, maxBudgetBytes+1))
	if err != nil {
		return nil, err
	}
	if len(text) > maxBudgetBytes {
		return nil, errors.New("it is over 1 MiB, so it is not a budget file")
	}
	var root *yaml.Node
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF) && root == nil:
			return nil, errors.New("it is empty: " + budgetExample)
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return nil, syntaxError(err, text)
		case len(document.Content) == 0 || isNull(document.Content[0]):
		case root != nil:
			return nil, fmt.Errorf("a second document starts on line %d: put all limits in one", document.Line)
		default:
			root = document.Content[0]
		}
	}
}

func syntaxError(err error, text []byte) error {
	hint := ""
	switch {
	case bytes.Contains(text, []byte("```")):
		hint = " (take out the lines of backticks)"
	case bytes.Contains(text, []byte("\u00a0")):
		hint = " (it holds a no-break space, as text from a web page may: retype the spaces)"
	case bytes.Contains(text, []byte("\n\t")):
		hint = " (indent with spaces, not tabs)"
	case bytes.Contains(text, []byte(" *")) || bytes.Contains(text, []byte("[*")):
		hint = " (a name that starts with * needs quotes)"
	}
	return fmt.Errorf("it is not valid YAML: %s%s", strings.TrimPrefix(err.Error(), "yaml: "), hint)
}

func parseBudget(root *yaml.Node) (*Budget, error) {
	if err := checkVersion(root); err != nil {
		return nil, err
	}
	b := &Budget{}
	err := readFields(root, fields{
		"version": func(*yaml.Node) error { return nil },
		"unit":    scalar(&b.Unit, func(text string) (string, error) { return text, nil }),
		"clients": names(&b.Clients),
		"min_clients": scalar(&b.MinClients, func(text string) (int, error) {
			if n, err := strconv.Atoi(text); err == nil && n > 0 {
				return n, nil
			}
			return 0, errors.New("needs a whole number from 1 up")
		}),
		"min_duration": scalar(&b.MinDuration, positive(parseDuration)),
		"min_coverage": scalar(&b.MinCoverage, positive(parsePercent)),
		"limits": func(list *yaml.Node) error {
			if list.Kind != yaml.SequenceNode {
				return errors.New("needs a list: start each entry with a dash, as in `- max: {p95: 0.5}`")
			}
			for _, entry := range list.Content {
				rule, err := parseRule(entry)
				if err != nil {
					return err
				}
				b.Rules = append(b.Rules, rule)
			}
			return nil
		},
	})
	return b, err
}

// checkVersion comes first, since a newer file's keys would be blamed otherwise.
func checkVersion(root *yaml.Node) error {
	return eachPair(root, func(key string, value *yaml.Node) error {
		if key != "version" {
			return nil
		}
		switch version, err := strconv.ParseFloat(value.Value, 64); {
		case err == nil && version > budgetVersion:
			return fmt.Errorf("%s is newer than this program, which reads version %d: update disparity", value.Value, budgetVersion)
		case err != nil || version != budgetVersion:
			return fmt.Errorf("must be %d", budgetVersion)
		}
		return nil
	})
}

func parseRule(entry *yaml.Node) (Rule, error) {
	var rule Rule
	err := readFields(entry, fields{
		"method": names(&rule.Methods),
		"client": names(&rule.Clients),
		"view": scalar(&rule.View, func(text string) (analyze.View, error) {
			if view := analyze.View(strings.ToLower(text)); view == analyze.Own || view == analyze.Remote {
				return view, nil
			}
			return "", errors.New("must be own or remote")
		}),
		"labels": func(labels *yaml.Node) error {
			rule.Labels = map[string]string{}
			return eachPair(labels, func(key string, value *yaml.Node) (err error) {
				rule.Labels[key], err = text(value)
				return err
			})
		},
		"max": func(limits *yaml.Node) error { return eachPair(limits, rule.addLimit) },
	})
	if err == nil && len(rule.Max) == 0 {
		err = &lineError{entry.Line, errors.New("this entry limits nothing: add `max: {p95: 0.5}` or the like")}
	}
	return rule, err
}

func (r *Rule) addLimit(name string, node *yaml.Node) error {
	m, err := findMeasure(name)
	if err != nil {
		return &lineError{node.Line, err}
	}
	if slices.ContainsFunc(r.Max, func(l Limit) bool { return l.Measure == m.name }) {
		return fmt.Errorf("limits %s a second time", m.name)
	}
	r.Max = append(r.Max, Limit{Measure: m.name})
	return scalar(&r.Max[len(r.Max)-1].Value, m.parse)(node)
}

func positive[T ~int64 | ~float64](parse func(string) (T, error)) func(string) (T, error) {
	return func(text string) (T, error) {
		value, err := parse(text)
		if err == nil && value == 0 {
			err = errors.New("must be more than 0")
		}
		return value, err
	}
}

// fields says how to read the value of each key that a mapping may have.
type fields map[string]func(value *yaml.Node) error

func readFields(node *yaml.Node, known fields) error {
	return eachPair(node, func(key string, value *yaml.Node) error {
		if read := known[key]; read != nil {
			return read(value)
		}
		if _, err := findMeasure(key); err == nil {
			return errors.New("is a measure, so it belongs under `max:` in an entry of `limits:`")
		}
		return fmt.Errorf("is not a key here: use %s", strings.Join(slices.Sorted(maps.Keys(known)), ", "))
	})
}
