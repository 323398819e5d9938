package main

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/disparity/disparity/analyze"
	"github.com/disparity/disparity/analyze/report/page"
)

const rowsHeader = "session,client,entity,method,view,input,t_s,disparity,velocity,acceleration,weight,x,y,z,true_x,true_y,true_z,pool,host\n"

// unlabelled is the pool of sessions without labels. Other programs take an empty cell for a missing value.
const unlabelled = "unlabelled"

// A rowsFile is where --rows writes the joined samples. It appears whole, or not at all.
type rowsFile struct {
	path string // empty for none

	draft      *os.File
	compressor io.WriteCloser // nil for plain text
	buffer     *bufio.Writer
	count      int

	names [6]string    // of the last row
	line  []byte       // starts with names, as CSV
	fixed int          // their length
	end   bytes.Buffer // its pool and host, as CSV; they change only with the names
}

// choose takes the file's name. It refuses a file that holds anything but rows,
// because in `--rows logs/*` the victim is not among the inputs.
func (f *rowsFile) choose(path string) error {
	info, err := os.Stat(path)
	if lacksFileName(path) || err == nil && !info.Mode().IsRegular() {
		return errors.New("needs a file name, such as rows.csv")
	}
	if err == nil && info.Size() > 0 && !holdsRows(path) {
		return errors.New("that file exists and does not hold rows, so it may be a log: name a new file, or remove it first")
	}
	f.path = path
	return nil
}

func holdsRows(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close() //nolint:errcheck // It was only read.
	var text io.Reader = file
	switch strings.ToLower(filepath.Ext(path)) {
	case ".gz":
		text, err = gzip.NewReader(file)
	case ".zst":
		var decoder *zstd.Decoder
		if decoder, err = zstd.NewReader(file); err == nil {
			defer decoder.Close()
			text = decoder
		}
	}
	if err != nil {
		return false
	}
	start := make([]byte, len(rowsHeader)-1)
	_, err = io.ReadFull(text, start)
	return err == nil && strings.HasPrefix(rowsHeader, string(start))
}

func (f *rowsFile) failed(err error) error {
	if pathErr := (*os.PathError)(nil); errors.As(err, &pathErr) {
		err = pathErr.Err // Its path is the draft's.
	}
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", f.path, err)
	}
	return nil
}

// open starts a hidden draft beside the file, and asks the analysis for every sample.
func (f *rowsFile) open(options *analyze.Options) (err error) {
	if f.path == "" {
		return nil
	}
	dir, name := filepath.Split(f.path)
	if err := os.MkdirAll(filepath.Dir(f.path), 0o777); err != nil {
		return f.failed(err)
	}
	if f.draft, err = os.Create(fmt.Sprintf("%s.%s.%d.part", dir, name, os.Getpid())); err != nil {
		return f.failed(err)
	}
	var sink io.Writer = f.draft
	switch strings.ToLower(filepath.Ext(name)) {
	case ".gz":
		f.compressor = gzip.NewWriter(f.draft)
		sink = f.compressor
	case ".zst":
		if f.compressor, err = zstd.NewWriter(f.draft); err != nil {
			f.discard()
			return f.failed(err)
		}
		sink = f.compressor
	}
	f.buffer, options.EachSample = bufio.NewWriterSize(sink, 1<<16), f.write
	_, err = f.buffer.WriteString(rowsHeader)
	return f.failed(err)
}

func (f *rowsFile) write(s *analyze.Sample) error {
	if names := [...]string{s.Session, s.Client, s.Entity, s.Method, string(s.View), s.Input}; names != f.names {
		fields := bytes.NewBuffer(f.line[:0])
		f.end.Reset()
		end := []string{cmp.Or(s.Pool, unlabelled), strconv.FormatBool(s.Host)}
		if err := errors.Join(page.CSV(fields, [][]string{names[:]}), page.CSV(&f.end, [][]string{end})); err != nil {
			return err
		}
		f.names, f.line, f.fixed = names, fields.Bytes(), fields.Len()-len("\n")
	}
	line := strconv.AppendFloat(append(f.line[:f.fixed], ','), s.TimeS, 'f', 6, 64)
	for _, v := range [...]float64{s.Disparity, s.Velocity, s.Acceleration, s.Weight, s.Shown[0], s.Shown[1], s.Shown[2], s.Truth[0], s.Truth[1], s.Truth[2]} {
		line = strconv.AppendFloat(append(line, ','), v, 'g', -1, 64)
	}
	line = append(append(line, ','), f.end.Bytes()...)
	f.line = line
	f.count++
	_, err := f.buffer.Write(f.line)
	return f.failed(err)
}

// finish puts the draft in the file's place, and says so.
func (f *rowsFile) finish(stderr io.Writer) error {
	if f.draft == nil {
		return nil
	}
	err := f.buffer.Flush()
	if f.compressor != nil && err == nil {
		err = f.compressor.Close()
	}
	if err == nil {
		err = f.draft.Close()
	}
	if err == nil {
		err = os.Rename(f.draft.Name(), f.path)
	}
	if err != nil {
		return f.failed(err)
	}
	f.draft = nil
	fmt.Fprintf(stderr, "Rows: %d in %s\n", f.count, page.Line(f.path))
	return nil
}

// discard removes a draft that was not finished.
func (f *rowsFile) discard() {
	if f.draft != nil {
		// Another error is already on its way to the user.
		_ = f.draft.Close()
		_ = os.Remove(f.draft.Name())
	}
}
