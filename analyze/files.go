package analyze

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/disparity/disparity/analyze/internal/parallel"
	"github.com/disparity/disparity/analyze/internal/session"
	"github.com/disparity/disparity/analyze/internal/store"
	"github.com/disparity/disparity/logformat"
)

// A file is one that may be a log.
type file struct {
	path   string
	info   fs.FileInfo
	server bool // the user says so
}

func fileError(path string, err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s: no such file or folder; check the path", path)
	}
	if pathErr := (*fs.PathError)(nil); errors.As(err, &pathErr) {
		return fmt.Errorf("cannot read %s: %w", pathErr.Path, pathErr.Err)
	}
	return err
}

func hidden(path string) bool { return strings.HasPrefix(filepath.Base(path), ".") }

// expand lists the files that a path names. Windows shells leave patterns to the program.
func expand(path string) ([]file, error) {
	info, err := os.Stat(path)
	if err == nil {
		return descend(filepath.Clean(path), info, nil)
	}
	if !strings.ContainsAny(path, "*?[") {
		return nil, fileError(path, err)
	}
	matches, err := filepath.Glob(path)
	if matches = slices.DeleteFunc(matches, func(m string) bool { return hidden(m) && !hidden(path) }); err != nil || len(matches) == 0 {
		return nil, fmt.Errorf("no file matches %s; check the path", path)
	}
	return descendAll(matches, nil)
}

func descendAll(paths []string, above []fs.FileInfo) ([]file, error) {
	var files []file
	for _, path := range paths {
		info, err := os.Stat(path)
		if errors.Is(err, fs.ErrNotExist) || err == nil && !info.IsDir() && !info.Mode().IsRegular() {
			continue // A dangling link is no log, and a pipe that nobody named would block.
		}
		if err != nil {
			return nil, fileError(path, err)
		}
		found, err := descend(path, info, above)
		if err != nil {
			return nil, err
		}
		files = append(files, found...)
	}
	return files, nil
}

// descend lists a file, or those in a folder. above holds the folders that led here, as links may loop.
func descend(path string, info fs.FileInfo, above []fs.FileInfo) ([]file, error) {
	if !info.IsDir() {
		return []file{{path: path, info: info}}, nil
	}
	if slices.ContainsFunc(above, func(parent fs.FileInfo) bool { return os.SameFile(parent, info) }) {
		return nil, nil
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		return nil, fileError(path, err)
	}
	var paths []string
	for _, entry := range entries {
		if !hidden(entry.Name()) {
			paths = append(paths, filepath.Join(path, entry.Name()))
		}
	}
	return descendAll(paths, append(slices.Clip(above), info))
}

// findFiles lists each file once, in order.
func (a *analysis) findFiles(paths []string) ([]file, error) {
	var all []file
	for i, path := range slices.Concat(paths, a.Servers) {
		found, err := expand(path)
		if err != nil {
			return nil, err
		}
		for _, f := range found {
			f.server = i >= len(paths)
			all = append(all, f)
		}
	}
	if len(all) == 0 {
		return nil, fmt.Errorf("there are no files in %s: give the server's log and at least one client's", session.Some(paths))
	}
	slices.SortStableFunc(all, func(f, g file) int { return strings.Compare(f.path, g.path) })
	var files []file
	bySize := map[int64][]int{}
	for _, f := range all {
		alike := bySize[f.info.Size()]
		i := slices.IndexFunc(alike, func(i int) bool { return os.SameFile(files[i].info, f.info) })
		if i < 0 {
			bySize[f.info.Size()], files = append(alike, len(files)), append(files, f)
			continue
		}
		first := &files[alike[i]]
		if first.server == f.server {
			a.remarks.Notes.Add(f.path, "given twice, and read once")
		}
		first.server = first.server || f.server
	}
	return files, nil
}

func (a *analysis) read(ctx context.Context, paths []string) ([]*store.Log, error) {
	files, err := a.findFiles(paths)
	if err != nil {
		return nil, err
	}
	var size int64
	for _, f := range files {
		size += f.info.Size()
	}
	a.progress.begin("reading", size, 0.6)

	// With more readers than processors, a few large files finish together.
	workers := a.Workers
	if workers > 1 {
		workers *= 4
	}
	logs, refusals := make([]*store.Log, len(files)), make([]error, len(files))
	err = parallel.Each(ctx, workers, len(files), func(_ *struct{}, i int) (err error) {
		if logs[i], err = a.readFile(ctx, files[i]); errors.Is(err, logformat.ErrNotLog) && !files[i].server {
			refusals[i] = err
			return nil
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	for i, refusal := range refusals {
		switch {
		case refusal == nil:
		case !slices.ContainsFunc(logs, func(l *store.Log) bool { return l != nil }):
			return nil, refusal
		case looksLikeLog(files[i].path, refusal):
			a.remarks.LeaveOut("", "left out %v", refusal)
		default:
			a.remarks.Notes.Add(files[i].path, "not a log, left out")
		}
	}
	return slices.DeleteFunc(logs, func(l *store.Log) bool { return l == nil }), nil
}

// looksLikeLog reports whether a file that was refused seems meant to be a log.
// Tables that an analysis wrote are refused as results.
func looksLikeLog(path string, refusal error) bool {
	name := strings.TrimSuffix(strings.TrimSuffix(strings.ToLower(path), ".gz"), ".zst")
	reason := strings.TrimPrefix(refusal.Error(), path)
	return slices.Contains([]string{".jsonl", ".ndjson", ".csv", ".tsv"}, filepath.Ext(name)) && !strings.Contains(reason, "results")
}

// A meteredFile reports progress, and stops when the analysis is cancelled.
type meteredFile struct {
	ctx      context.Context
	file     io.Reader
	progress *progress
}

func (m meteredFile) Read(p []byte) (int, error) {
	if err := m.ctx.Err(); err != nil {
		return 0, err
	}
	n, err := m.file.Read(p)
	m.progress.advance(int64(n))
	return n, err
}

func (a *analysis) readFile(ctx context.Context, f file) (*store.Log, error) {
	opened, err := os.Open(f.path)
	if err != nil {
		return nil, fileError(f.path, err)
	}
	defer opened.Close() //nolint:errcheck // It was only read.
	reader, err := logformat.NewReader(meteredFile{ctx, opened, &a.progress}, f.path)
	if err != nil {
		return nil, err
	}
	defer reader.Close() //nolint:errcheck // It was only read.

	header := reader.Header()
	switch {
	case f.server && !reader.HeaderInferred() && header.Role != logformat.RoleServer:
		return nil, fmt.Errorf("--server %s: its header says that it is a %s's log", f.path, header.Role)
	case f.server:
		header.Role = logformat.RoleServer
	case len(a.Servers) > 0 && reader.HeaderInferred() && header.Role == logformat.RoleServer:
		header.Role = logformat.RoleClient // The user's word outranks the file's name.
	}
	log := store.New(header)
	log.File, log.Inferred = f.path, reader.HeaderInferred()
	for reader.Next() {
		if err := log.Write(reader.Record()); err != nil {
			return nil, err
		}
	}
	log.Skipped, log.FirstSkipped = reader.Skipped()
	if log.Inferred && !f.server && log.Samples == 0 && len(log.Packets) > 0 {
		log.Header.Role = logformat.RoleProxy
	}
	return log, reader.Err()
}
