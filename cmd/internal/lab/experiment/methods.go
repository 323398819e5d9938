package experiment

import (
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/disparity/disparity/cmd/internal/netcode"
)

// readMethods reads a list whose items are methods as --methods takes them, or
// sweeps such as "buffered: {buffer: [50ms, 100ms]}".
func readMethods(n *yaml.Node) ([]netcode.Spec, error) {
	items, err := itemsOf(n, "methods")
	if err != nil {
		return nil, err
	}
	var all []netcode.Spec
	for _, item := range items {
		texts, err := methodTexts(item)
		if err != nil {
			return nil, err
		}
		for _, text := range texts {
			specs, err := netcode.ParseList(text)
			if err != nil {
				return nil, errorAt(item, "%w", err)
			}
			for _, spec := range specs {
				if slices.ContainsFunc(all, func(s netcode.Spec) bool { return s.String() == spec.String() }) {
					return nil, errorAt(item, "method %s is named twice: keep one", spec)
				}
				all = append(all, spec)
			}
			if len(all) > maxMethods {
				return nil, errorAt(item, "more than %d methods are named: split the experiment", maxMethods)
			}
		}
	}
	return all, nil
}

func methodTexts(item *yaml.Node) ([]string, error) {
	if item.Kind != yaml.MappingNode {
		text, err := scalarOf(item, "a method")
		return []string{text}, err
	}
	sweeps, err := entriesOf(item, "a sweep")
	if err != nil {
		return nil, err
	}
	if len(sweeps) != 1 {
		return nil, errorAt(item, "write each sweep as an item of its own, such as - buffered: {buffer: [50ms, 100ms]}")
	}
	parameters, err := entriesOf(sweeps[0].value, "the parameters of "+sweeps[0].name)
	if err != nil {
		return nil, err
	}
	texts := []string{sweeps[0].name}
	for _, p := range parameters {
		if texts, err = sweep(texts, p); err != nil {
			return nil, err
		}
	}
	return texts, nil
}

// sweep extends each of texts by each value of a parameter.
func sweep(texts []string, parameter entry) ([]string, error) {
	values, err := itemsOf(parameter.value, parameter.name)
	if err != nil {
		return nil, err
	}
	if count := len(texts) * len(values); count > maxMethods {
		return nil, errorAt(parameter.key, "the sweep makes %d methods, and the limit is %d: give fewer values", count, maxMethods)
	}
	var longer []string
	for _, text := range texts {
		for _, node := range values {
			value, err := scalarOf(node, parameter.name)
			if err != nil {
				return nil, err
			}
			longer = append(longer, text+":"+parameter.name+"="+value)
		}
	}
	return longer, nil
}
