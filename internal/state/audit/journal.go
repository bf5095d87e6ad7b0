package audit

import (
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/gofrs/flock"

	"github.com/toolwell/toolwell/internal/apitypes"
	"github.com/toolwell/toolwell/internal/rawjson"
	"github.com/toolwell/toolwell/internal/store"
	"github.com/toolwell/toolwell/internal/system/home"
)

const (
	journalSuffix = ".jsonl"
	lockSuffix    = ".lock"
	// journalSlack is how many bytes of lines that are no longer needed a busy journal may hold.
	journalSlack = 1 << 20
)

// journalLine is one line of a journal. A later line replaces an earlier line of the same id, and one
// without an entry withdraws it. Its JSON form is stored: add fields, but never rename one.
type journalLine struct {
	ID        uint64               `json:"id"`
	Entry     *apitypes.AuditEntry `json:"entry,omitzero"`
	LLMClient string               `json:"llmClient,omitempty"`
}

// journal is a local file with the entries that must survive a crash and are not in the database yet.
// It is written without fsync, so it outlasts the process, though not the machine. Each process has its
// own file for each workspace, and holds its lock for as long as it runs.
type journal struct {
	path string

	mu     sync.Mutex
	lock   *flock.Flock // nil until the first line
	file   *os.File
	opened os.FileInfo
	size   int
	// needed has the last line of each entry that is not stored yet.
	needed     map[uint64][]byte
	neededSize int
	closed     bool
}

// journalPrefix starts the names of a workspace's journals. The time tells it from an earlier workspace
// of that name, and from one in another database.
func journalPrefix(workspace *store.Workspace) string {
	return fmt.Sprintf("%s@%d@", workspace.Name, workspace.Created.UnixMilli())
}

func newJournal(dir string, workspace *store.Workspace) *journal {
	return &journal{path: filepath.Join(dir, journalPrefix(workspace)+rand.Text()+journalSuffix), needed: map[uint64][]byte{}}
}

func (j *journal) append(line journalLine) error {
	// The line break comes first, so that a line which a full disk has cut short spoils no other.
	text := append([]byte{'\n'}, rawjson.Marshal(line)...)
	j.mu.Lock()
	defer j.mu.Unlock()
	j.forget(line.ID)
	if err := j.open(); err != nil {
		return err
	}
	written, err := j.file.Write(text)
	j.size += written
	if err != nil {
		return err
	}
	if line.Entry != nil {
		j.needed[line.ID] = text
		j.neededSize += len(text)
	}
	return nil
}

// open makes sure that the next line goes to a file that the next start would find.
func (j *journal) open() error {
	if j.closed {
		return os.ErrClosed
	}
	if j.file != nil {
		if _, lost := home.Unmoved(j.path, j.opened); lost == nil {
			return nil
		}
		j.closeFile()
		j.lock.Close()
		j.lock = nil
	}
	if j.lock == nil {
		if err := j.create(); err != nil {
			return err
		}
	}
	file, err := os.OpenFile(j.path, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	if j.opened, err = file.Stat(); err != nil {
		return errors.Join(err, file.Close())
	}
	j.file = file
	return nil
}

// create takes the lock, and puts back the lines of a file that was removed.
func (j *journal) create() error {
	if err := os.MkdirAll(filepath.Dir(j.path), 0o700); err != nil {
		return err
	}
	lock := flock.New(j.path + lockSuffix)
	if err := lock.Lock(); err != nil {
		return err
	}
	if len(j.needed) > 0 {
		if err := j.rewrite(); err != nil {
			return errors.Join(err, lock.Close())
		}
	}
	j.lock = lock
	return nil
}

// rewrite replaces the file with one that has only the lines that are needed.
func (j *journal) rewrite() error {
	j.closeFile() // Windows replaces no open file
	err := home.WriteFile(j.path, slices.Concat(slices.Collect(maps.Values(j.needed))...))
	if err == nil {
		j.size = j.neededSize
	}
	return err
}

func (j *journal) forget(id uint64) {
	j.neededSize -= len(j.needed[id])
	delete(j.needed, id)
}

// release says that some entries need the journal no longer. If the file cannot be shortened it stays
// as it is, since recovery skips what the database has.
func (j *journal) release(ids ...uint64) {
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, id := range ids {
		j.forget(id)
	}
	switch {
	case j.size == 0 || j.closed:
	case len(j.needed) == 0:
		if os.Truncate(j.path, 0) == nil {
			j.size = 0
		}
	case j.size > 2*j.neededSize+journalSlack:
		_ = j.rewrite()
	}
}

// sync makes what was written outlast the machine too.
func (j *journal) sync() error {
	j.mu.Lock()
	defer j.mu.Unlock()
	if err := j.open(); err != nil {
		return err
	}
	return j.file.Sync()
}

func (j *journal) closeFile() {
	if j.file != nil {
		j.file.Close()
		j.file = nil
	}
}

// close deletes the journal, unless it has entries for the next process to store.
func (j *journal) close() error {
	j.mu.Lock()
	defer j.mu.Unlock()
	wasOpen := j.lock != nil && !j.closed
	j.closed = true
	j.closeFile()
	switch {
	case !wasOpen:
		return nil
	case len(j.needed) > 0:
		return j.lock.Close()
	}
	return removeJournal(j.path, j.lock)
}

func removeJournal(path string, lock *flock.Flock) error {
	return errors.Join(os.RemoveAll(path), lock.Close(), os.RemoveAll(lock.Path()))
}
