package netcode

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

// A Spec is a method with a value for each of its parameters. The zero Spec is not usable.
type Spec struct {
	method *Method
	name   string
	values []float64 // in the order of method.Params
}

// Parse reads a spec such as "buffered:buffer=50ms:cap=0". Parameters left out take their defaults.
func Parse(text string) (Spec, error) {
	parts := strings.Split(strings.ToLower(text), ":")
	parts[0] = strings.TrimSpace(parts[0])
	i := slices.IndexFunc(registry, func(m *Method) bool { return m.Name == parts[0] })
	if i < 0 {
		return Spec{}, fmt.Errorf("unknown method %q: choose from %s", parts[0], methodNames())
	}
	spec := registry[i].Defaults()
	var given []string
	for _, part := range parts[1:] {
		key, value, _ := strings.Cut(part, "=")
		key, value = strings.TrimSpace(key), strings.TrimSpace(value)
		if slices.Contains(given, key) {
			return Spec{}, fmt.Errorf("method %s: %s is given twice: keep one", parts[0], key)
		}
		given = append(given, key)
		if err := spec.set(key, value); err != nil {
			return Spec{}, fmt.Errorf("method %s: %w", parts[0], err)
		}
		spec.name += ":" + key + "=" + value
	}
	return spec, nil
}

// ParseList reads specs separated by commas. The word "all" stands for every method at its defaults.
func ParseList(text string) ([]Spec, error) {
	if strings.TrimSpace(text) == "" {
		return nil, errors.New("no method is named: give some, such as buffered,reconcile")
	}
	var specs []Spec
	for part := range strings.SplitSeq(text, ",") {
		if strings.TrimSpace(part) == "all" {
			for _, m := range registry {
				specs = append(specs, m.Defaults())
			}
			continue
		}
		spec, err := Parse(part)
		if err != nil {
			return nil, err
		}
		specs = append(specs, spec)
	}
	for i, spec := range specs {
		if slices.ContainsFunc(specs[:i], func(s Spec) bool { return s.name == spec.name }) {
			return nil, fmt.Errorf("method %s is named twice: keep one", spec)
		}
	}
	return specs, nil
}

// Defaults returns the spec that the method's bare name stands for.
func (m *Method) Defaults() Spec {
	spec := Spec{method: m, name: m.Name, values: make([]float64, len(m.Params))}
	for _, p := range m.Params {
		if err := spec.set(p.Name, p.Default); err != nil {
			panic("netcode: default of " + m.Name + ": " + err.Error())
		}
	}
	return spec
}

// String returns the name for logs: the spec as written, in lower case and
// without spaces, so that users find their own spelling in a report.
func (s Spec) String() string { return s.name }

// Method returns the method that the spec configures; nil for the zero Spec.
func (s Spec) Method() *Method { return s.method }

// Kind says whether the spec places remote entities or the player's own.
func (s Spec) Kind() Kind { return s.method.Kind() }

// Same reports whether two specs behave alike, however they were written.
func (s Spec) Same(t Spec) bool { return s.method == t.method && slices.Equal(s.values, t.values) }

// NewRemote returns a fresh instance for one entity. The spec must be of KindRemote.
func (s Spec) NewRemote() Remote { return s.method.remote(s) }

// NewOwn returns a fresh instance. The spec must be of KindOwn.
func (s Spec) NewOwn(p Physics) Own { return s.method.own(s, p) }

func (s Spec) set(key, text string) error {
	params := s.method.Params
	if len(params) == 0 {
		return errors.New("it has no parameters: write its name alone")
	}
	i := s.index(key)
	if i < 0 {
		names := make([]string, len(params))
		for j, p := range params {
			names[j] = p.Name
		}
		return fmt.Errorf("unknown parameter %q: choose from %s", key, strings.Join(names, ", "))
	}
	if text == "" {
		return fmt.Errorf("%s needs a value: write %s=%s", key, key, params[i].Default)
	}
	x, err := params[i].parse(text)
	if err != nil {
		return fmt.Errorf("%s: %w", key, err)
	}
	s.values[i] = x
	return nil
}

func (s Spec) index(key string) int {
	return slices.IndexFunc(s.method.Params, func(p Param) bool { return p.Name == key })
}

func (s Spec) number(key string) float64         { return s.values[s.index(key)] }
func (s Spec) duration(key string) time.Duration { return time.Duration(s.number(key)) }
func (s Spec) choice(key string) int             { return int(s.number(key)) }

func methodNames() string {
	names := make([]string, len(registry))
	for i, m := range registry {
		names[i] = m.Name
	}
	return strings.Join(names, ", ")
}
