package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/disparity/disparity/cmd/internal/command"
	"github.com/disparity/disparity/logformat"
	"github.com/disparity/disparity/probe/hub"
)

type uploadSettings struct {
	client hub.Client
	format string
}

// An uploaded is one file's fate.
type uploaded struct {
	File string `json:"file"`
	*hub.Receipt
	Error string `json:"error,omitempty"`
}

func uploadCommand() *cli.Command {
	s := uploadSettings{client: hub.Client{RetryFor: 30 * time.Second}}
	return &cli.Command{
		Name:      "upload",
		Usage:     "send logs to a lab's hub",
		ArgsUsage: "LOG...",
		Description: `Takes files, folders and patterns. The local copies stay, and sending a log again
does no harm.

   disparity upload logs --hub 192.168.1.10 --token TOKEN`,
		Flags: append(hubClientFlags(&s.client),
			command.Duration(&s.client.RetryFor, "retry-for", "how long to keep trying a hub that does not answer, as a `TIME`"),
			command.Format(&s.format, "text", "json"),
		),
		Action: s.run,
	}
}

func (s *uploadSettings) run(c *cli.Context) error {
	if err := s.client.Validate(); err != nil {
		return err
	}
	files, err := logsToUpload(c)
	if err != nil {
		return err
	}
	results, err := s.send(c, files)
	if s.format == "json" {
		err = errors.Join(err, json.NewEncoder(c.App.Writer).Encode(map[string]any{"schema": 1, "uploads": results}))
	}
	return err
}

// send goes on after a log that the hub refuses, but not once the hub itself fails.
func (s *uploadSettings) send(c *cli.Context, files []string) ([]uploaded, error) {
	var results []uploaded
	var refusals []error
	for _, file := range files {
		warned := false
		s.client.Retrying = func(err error) {
			if !warned {
				warned = true
				command.Warn(c, "%v; trying again for %v", err, s.client.RetryFor)
			}
		}
		receipt, err := s.client.Upload(c.Context, file)
		if err != nil {
			results, refusals = append(results, uploaded{File: file, Error: err.Error()}), append(refusals, err)
			if errors.Is(err, hub.ErrUnavailable) || c.Err() != nil {
				break
			}
			continue
		}
		results = append(results, uploaded{File: file, Receipt: &receipt})
		if s.format == "text" {
			verb := "sent"
			if receipt.Repeat {
				verb = "already there"
			}
			fmt.Fprintln(c.App.Writer, printable(fmt.Sprintf("%s: %s as %s (%s)", file, verb, receipt.Log, formatSize(receipt.Bytes))))
		}
	}
	if len(refusals) == 0 {
		return results, nil
	}
	unsent := len(files) - len(results) + len(refusals)
	return results, fmt.Errorf("%d of %d logs not delivered: %w", unsent, len(files), errors.Join(refusals...))
}

// logsToUpload expands the arguments, and leaves out with a warning what is no log.
func logsToUpload(c *cli.Context) ([]string, error) {
	if c.NArg() == 0 {
		return nil, errors.New("name the logs to send, as in: disparity upload logs --hub 192.168.1.10")
	}
	var logs []string
	for _, arg := range c.Args().Slice() {
		files, err := filesNamedBy(arg)
		if err != nil {
			return nil, err
		}
		for _, file := range files {
			if isLog(file) {
				logs = append(logs, file)
			} else {
				command.Warn(c, "%s is not a log, so it is left out", file)
			}
		}
	}
	if len(logs) == 0 {
		return nil, fmt.Errorf("no logs in %s: name the files that the probes wrote", strings.Join(c.Args().Slice(), ", "))
	}
	return logs, nil
}

// filesNamedBy returns a file, the visible files under a folder, or those of a pattern's matches.
func filesNamedBy(arg string) ([]string, error) {
	matches := []string{arg}
	if _, err := os.Stat(arg); err != nil {
		if matches, _ = filepath.Glob(arg); len(matches) == 0 { // a malformed pattern matches nothing
			return nil, fmt.Errorf("%s: no such file or folder; check the path", arg)
		}
	}
	var files []string
	for _, match := range matches {
		if info, err := os.Stat(match); err == nil && !info.IsDir() {
			files = append(files, match)
			continue
		}
		err := fs.WalkDir(os.DirFS(match), ".", func(name string, entry fs.DirEntry, err error) error {
			hidden := err == nil && name != "." && strings.HasPrefix(entry.Name(), ".")
			switch {
			case hidden && entry.IsDir():
				return fs.SkipDir
			case err == nil && !hidden && !entry.IsDir():
				files = append(files, filepath.Join(match, name))
			}
			return err
		})
		if err != nil {
			return nil, fmt.Errorf("in %s: %w", match, err)
		}
	}
	return files, nil
}

// isLog gives a file that cannot be read the benefit of the doubt, so that sending it reports why.
func isLog(path string) bool {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return true
	}
	defer func() { _ = file.Close() }() // it was only read
	log, err := logformat.NewReader(file, path)
	if err == nil {
		_ = log.Close() // it only frees memory
	}
	return !errors.Is(err, logformat.ErrNotLog)
}
