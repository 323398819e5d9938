package hub

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path"
	"strings"
	"sync"
	"syscall"

	"github.com/disparity/disparity/logformat"
)

const (
	// incoming holds uploads until they are whole. Like any hidden folder, the analyzer skips it.
	incoming = ".incoming"
	// A log is searched this far for a sync record; probes write their first at once.
	inspectBytes = 4 << 20
	// windowsDiskFull is ERROR_DISK_FULL, which does not match syscall.ENOSPC.
	windowsDiskFull = syscall.Errno(112)
)

// A Receipt says that the hub has a log safely on its disk.
type Receipt struct {
	Log    string `json:"log"` // its path in the hub's folder, with forward slashes
	Bytes  int64  `json:"bytes"`
	SHA256 string `json:"sha256"`
	Repeat bool   `json:"repeat"` // the hub had it already
}

// A store is the folder of logs. No path can lead out of its root, not even by a link.
type store struct {
	root             *os.Root
	maxLog, maxTotal int64

	mu       sync.Mutex // also held while a log takes its name
	arriving int64      // bytes promised to uploads under way
}

func openStore(dir string, maxLog, maxTotal int64) (*store, error) {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	if err = root.RemoveAll(incoming); err == nil {
		err = root.Mkdir(incoming, 0o777)
	}
	if err != nil {
		return nil, errors.Join(err, root.Close())
	}
	return &store{root: root, maxLog: maxLog, maxTotal: maxTotal}, nil
}

// put keeps body as a log, if it has the size and checksum that its sender claims.
func (s *store) put(name string, size int64, checksum string, body io.Reader) (Receipt, Node, error) {
	name, checksum = safeName(name), strings.ToLower(checksum)
	if sum, err := hex.DecodeString(checksum); err != nil || len(sum) != sha256.Size {
		return Receipt{}, Node{}, refuse(http.StatusBadRequest, "%s needs its checksum: add ?sha256= and 64 hexadecimal digits", name)
	}
	if err := s.reserve(name, size); err != nil {
		return Receipt{}, Node{}, err
	}
	defer s.release(size)

	part := path.Join(incoming, rand.Text())
	defer func() { _ = s.root.Remove(part) }() // what this misses, the next start clears away
	node, err := s.receive(part, name, checksum, io.LimitReader(body, size))
	receipt := Receipt{Bytes: size, SHA256: checksum}
	if err == nil {
		err = s.place(part, node.Session, name, &receipt)
	}
	if errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) || errors.Is(err, windowsDiskFull) {
		err = refuse(http.StatusInsufficientStorage, "no room for %s, as the hub's disk is full: free some space and send it again", name)
	}
	node.Log, node.Bytes = receipt.Log, size
	return receipt, node, err
}

func (s *store) reserve(name string, size int64) error {
	if size < 0 {
		return refuse(http.StatusLengthRequired, "%s needs a Content-Length", name)
	}
	if size > s.maxLog {
		return refuse(http.StatusRequestEntityTooLarge, "%s has %d bytes, over the hub's limit of %d: compress it, or raise the hub's --max-log", name, size, s.maxLog)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.usedLocked()+s.arriving > s.maxTotal-size {
		return refuse(http.StatusInsufficientStorage, "no room for %s within the hub's limit of %d bytes: move old logs away, or raise the hub's --max-total", name, s.maxTotal)
	}
	s.arriving += size
	return nil
}

func (s *store) release(size int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.arriving -= size
}

// usedLocked counts afresh each time, since people move logs away while the hub runs.
func (s *store) usedLocked() (bytes int64) {
	_ = fs.WalkDir(s.root.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		if name == incoming {
			return fs.SkipDir
		}
		if err == nil && entry.Type().IsRegular() {
			if info, err := entry.Info(); err == nil {
				bytes += info.Size()
			}
		}
		return nil // what vanished meanwhile takes no room
	})
	return bytes
}

// receive writes body to the file part, all the way to the disk, and says whose log it is.
func (s *store) receive(part, name, checksum string, body io.Reader) (node Node, err error) {
	if err := s.root.MkdirAll(incoming, 0o777); err != nil { // in case the folder was emptied
		return Node{}, err
	}
	file, err := s.root.OpenFile(part, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return Node{}, err
	}
	defer func() { err = errors.Join(err, file.Close()) }()

	got, err := checksumOf(io.TeeReader(body, file))
	if err != nil {
		return Node{}, fmt.Errorf("%s was cut short: %w", name, err)
	}
	if got != checksum {
		return Node{}, refuse(http.StatusUnprocessableEntity, "%s does not match its checksum: send it again", name)
	}
	if node, err = inspect(io.NewSectionReader(file, 0, inspectBytes), name); err != nil {
		return Node{}, err
	}
	return node, file.Sync()
}

func checksumOf(r io.Reader) (string, error) {
	sum := sha256.New()
	_, err := io.Copy(sum, r)
	return hex.EncodeToString(sum.Sum(nil)), err
}

// inspect says whose log r is, and whether that node synced.
func inspect(r io.Reader, name string) (Node, error) {
	log, err := logformat.NewReader(r, name)
	if errors.Is(err, logformat.ErrNotLog) {
		return Node{}, refuse(http.StatusUnsupportedMediaType, "%v", err)
	}
	if err != nil {
		return Node{Name: name}, nil // damaged or of a newer version: worth keeping, and the analyzer says which
	}
	defer func() { _ = log.Close() }() // it only frees memory
	header := log.Header()
	node := Node{Session: header.Session, Name: header.Node, Role: string(header.Role), Synced: header.ReferenceClock}
	for !node.Synced && log.Next() {
		node.Synced = log.Record().Type == logformat.Sync
	}
	return node, nil
}

// place gives part its name in its session's folder, and notes that in the receipt.
func (s *store) place(part, session, name string, receipt *Receipt) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	folder, err := s.folderFor(session)
	if err != nil {
		return err
	}
	for _, place := range placesFor(name, receipt.SHA256) {
		receipt.Log = path.Join(folder, place)
		err := s.claimLocked(part, receipt.Log)
		if errors.Is(err, fs.ErrExist) {
			if receipt.Repeat = s.holds(*receipt); !receipt.Repeat {
				continue
			}
		} else if err != nil {
			return err
		}
		s.syncFolder(folder)
		s.syncFolder(".")
		return nil
	}
	return refuse(http.StatusConflict, "other files have every name that %s could take: rename it", name)
}

func (s *store) folderFor(session string) (string, error) {
	if session == "" {
		return ".", nil
	}
	folder := safeName(session)
	if info, err := s.root.Lstat(folder); err == nil && !info.IsDir() {
		return ".", nil // a file has the session's name
	}
	return folder, s.root.MkdirAll(folder, 0o777)
}

// claimLocked gives part the name target, unless that is taken. Linking cannot replace
// a file, as renaming can; but some file systems, such as exFAT, have no links.
func (s *store) claimLocked(part, target string) error {
	err := s.root.Link(part, target)
	if err == nil || errors.Is(err, fs.ErrExist) {
		return err
	}
	if _, err := s.root.Lstat(target); !errors.Is(err, fs.ErrNotExist) {
		return fs.ErrExist
	}
	return s.root.Rename(part, target)
}

// holds reports whether the folder has the very log that the receipt describes.
func (s *store) holds(r Receipt) bool {
	if info, err := s.root.Lstat(r.Log); err != nil || !info.Mode().IsRegular() || info.Size() != r.Bytes {
		return false
	}
	file, err := s.root.Open(r.Log)
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }() // it was only read
	checksum, err := checksumOf(file)
	return err == nil && checksum == r.SHA256
}

// syncFolder makes a new name outlast a power cut. Windows has no such call, so failure is no error.
func (s *store) syncFolder(name string) {
	if folder, err := s.root.Open(name); err == nil {
		_ = folder.Sync()
		_ = folder.Close()
	}
}
