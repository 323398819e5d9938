package experiment

import (
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

//go:embed builtin/*.yaml
var builtinFiles embed.FS

// BuiltIn lists the experiments that come with the program, from the simplest question on.
var BuiltIn = []string{"lan", "latency", "jitter-loss", "players", "bandwidth", "correction", "hits", "fairness"}

// Source returns the file of a built-in experiment.
func Source(name string) ([]byte, error) {
	if !slices.Contains(BuiltIn, name) {
		return nil, fmt.Errorf("no built-in experiment is called %q: use one of %s", name, strings.Join(BuiltIn, ", "))
	}
	return builtinFiles.ReadFile("builtin/" + name + ".yaml")
}

// Load reads and checks a built-in experiment, or else the file at that path.
func Load(nameOrPath string) (*Experiment, error) {
	text, err := Source(nameOrPath)
	if err != nil {
		text, err = readFile(nameOrPath)
	}
	if err != nil {
		return nil, err
	}
	name := strings.TrimSuffix(filepath.Base(nameOrPath), filepath.Ext(nameOrPath))
	e, err := parse(name, filepath.Dir(nameOrPath), text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", nameOrPath, err)
	}
	return e, nil
}

func readFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s is neither a file nor a built-in experiment: those are %s", path, strings.Join(BuiltIn, ", "))
	}
	if err != nil {
		return nil, err
	}
	defer file.Close() //nolint:errcheck // only read
	text, err := io.ReadAll(io.LimitReader(file, maxFileSize+1))
	if err == nil && len(text) > maxFileSize {
		err = fmt.Errorf("%s is larger than 1 MiB, so it is no experiment: name a YAML file", path)
	}
	return text, err
}
