// Package experiment runs a matrix of matches, described in a YAML file, and sums
// them up with the run as the unit of evidence. docs/experiments.md has the format.
package experiment

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/disparity/disparity/cmd/internal/netcode"
)

// Version is the newest version of the file format.
const Version = 1

// Limits, each far above what fits in a working day.
const (
	maxFileSize = 1 << 20
	maxRuns     = 20_000
	maxMethods  = 200
	maxDuration = time.Hour
	// maxRunSamples keeps one run's logs in about 2 GB of memory.
	maxRunSamples = 40e6
	maxSamples    = 50e9
)

// The values of the key "model".
const (
	modelByView = "by-view"
	modelPooled = "pooled-views"
)

// An Experiment is a file that has been read and checked.
type Experiment struct {
	Name     string
	Question string

	duration, warmup time.Duration // only what follows the warm-up is measured
	repeats          int
	methods          []netcode.Spec
	model, baseline  string
	views            []view

	fixed []setting
	axes  []axis
	cells []cell // every combination of the axes' levels; the last axis changes fastest

	folder string // against which the file's paths are resolved
	inputs []byte // the file and the traces that it names: all that decides the result
}

// Runs returns the number of matches that the experiment plays.
func (e *Experiment) Runs() int { return len(e.cells) * e.repeats }

// PlayTime returns the length of all its matches together.
func (e *Experiment) PlayTime() time.Duration {
	return time.Duration(e.Runs()) * (e.warmup + e.duration)
}

// A lineError is a fault at a line of the file.
type lineError struct {
	line int
	err  error
}

func (e *lineError) Error() string { return fmt.Sprintf("line %d: %v", e.line, e.err) }
func (e *lineError) Unwrap() error { return e.err }

func errorAt(n *yaml.Node, format string, args ...any) error {
	return &lineError{n.Line, fmt.Errorf(format, args...)}
}

// parse reads an experiment and checks every cell of it.
func parse(name, folder string, text []byte) (*Experiment, error) {
	root, err := decode(text)
	if err != nil {
		return nil, err
	}
	e := &Experiment{Name: name, duration: 30 * time.Second, warmup: 2 * time.Second, repeats: 5, folder: folder, inputs: slices.Clone(text)}
	entries, err := entriesOf(root, "an experiment")
	if err != nil {
		return nil, err
	}
	// The version goes first: a newer file's other keys may mean nothing here.
	slices.SortStableFunc(entries, func(a, b entry) int { return keyOrder(a.name) - keyOrder(b.name) })
	for _, entry := range entries {
		if err := e.read(entry); err != nil {
			return nil, err
		}
	}
	if len(e.methods) == 0 {
		return nil, errorAt(root, "no methods are named: add a line such as methods: [buffered, kalman]")
	}
	if e.views == nil {
		e.views = []view{{y: measureNamed("mean")}, {y: measureNamed("snaps_per_min")}}
	}
	return e, e.expand()
}

func decode(text []byte) (*yaml.Node, error) {
	var document, extra yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	err := decoder.Decode(&document)
	if errors.Is(err, io.EOF) {
		return nil, errors.New("the file is empty: start from a copy, as in disparity experiment --print latency")
	}
	if err == nil {
		if err = decoder.Decode(&extra); errors.Is(err, io.EOF) || err == nil && extra.Content[0].Tag == "!!null" {
			return document.Content[0], nil
		} else if err == nil {
			return nil, errorAt(&extra, "a second document begins: keep one experiment in a file")
		}
	}
	return nil, syntaxError(text, err)
}

// syntaxError names the faults that come with pasting and cannot be seen, since the library's words do not.
func syntaxError(text []byte, err error) error {
	for i, line := range strings.Split(string(text), "\n") {
		switch {
		case strings.HasPrefix(strings.TrimLeft(line, " "), "\t"):
			return &lineError{i + 1, errors.New("it is indented with a tab: use spaces")}
		case strings.Contains(line, ":\u00a0") || strings.HasPrefix(line, "\u00a0"):
			return &lineError{i + 1, errors.New("it has a no-break space: retype it as an ordinary one")}
		case strings.HasPrefix(line, "```"):
			return &lineError{i + 1, errors.New("it is a Markdown fence: remove it")}
		}
	}
	return fmt.Errorf("not valid YAML: %s", strings.TrimPrefix(err.Error(), "yaml: "))
}

// fileKeys are read in this order, since later ones refer to earlier ones.
var fileKeys = []string{"version", "question", "duration", "warmup", "repeats", "methods", "model", "baseline", "settings", "matrix", "show"}

func keyOrder(name string) int {
	if i := slices.Index(fileKeys, name); i >= 0 {
		return i
	}
	return 1
}

func (e *Experiment) read(entry entry) (err error) {
	switch entry.name {
	case "methods":
		e.methods, err = readMethods(entry.value)
	case "settings":
		e.fixed, err = readSettings(entry.value)
	case "matrix":
		e.axes, err = readMatrix(entry.value)
	case "show":
		e.views, err = readViews(entry.value)
	default:
		if !slices.Contains(fileKeys, entry.name) {
			return unknownFileKey(entry)
		}
		var text string
		if text, err = scalarOf(entry.value, entry.name); err != nil {
			return err
		}
		if err = e.set(entry.name, text); err != nil {
			err = errorAt(entry.value, "%s: %w", entry.name, err)
		}
	}
	return err
}

func unknownFileKey(entry entry) error {
	if kindOf(entry.name) != unknownSetting {
		return errorAt(entry.key, "%s is a setting: put it under settings, or under matrix with a list of values", entry.name)
	}
	return errorAt(entry.key, "unknown key %q: use %s", entry.name, strings.Join(fileKeys, ", "))
}

func (e *Experiment) set(key, text string) (err error) {
	switch key {
	case "version":
		if version, err := strconv.Atoi(text); err != nil || version < 1 || version > Version {
			return fmt.Errorf("this release reads version %d, not %s: a newer file needs a newer release", Version, text)
		}
	case "question":
		e.Question = strings.Join(strings.Fields(text), " ")
	case "duration":
		e.duration, err = parseDuration(text, time.Second)
	case "warmup":
		e.warmup, err = parseDuration(text, 0)
	case "repeats":
		e.repeats, err = parseCount(text, 1, 1e9)
	case "model":
		if e.model = text; text != modelByView && text != modelPooled {
			return fmt.Errorf("use %s or %s", modelByView, modelPooled)
		}
	case "baseline":
		if e.baseline = text; !slices.ContainsFunc(e.methods, func(m netcode.Spec) bool { return m.String() == text }) {
			return fmt.Errorf("%q is not among the methods", text)
		}
	}
	return err
}

func parseDuration(text string, least time.Duration) (time.Duration, error) {
	d, err := time.ParseDuration(text)
	if _, bare := strconv.ParseUint(text, 10, 32); err != nil && bare == nil {
		return 0, fmt.Errorf("%s needs a unit: write %ss", text, text)
	}
	if err != nil || d < least || d > maxDuration {
		return 0, fmt.Errorf("%q is not a duration from %v to %v", text, least, maxDuration)
	}
	return d, nil
}

func parseCount(text string, least, most int) (int, error) {
	n, err := strconv.Atoi(text)
	if err != nil || n < least || n > most {
		return 0, fmt.Errorf("%q is not a whole number from %d to %d", text, least, most)
	}
	return n, nil
}
