package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"runtime"
	"sync"

	"modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"

	"github.com/toolwell/toolwell/internal/system/home"
	"github.com/toolwell/toolwell/internal/tool"
)

const (
	walSuffix = "-wal"
	// walLimit is the size at which the WAL is checkpointed, which is about SQLite's own.
	walLimit = 4 << 20
)

// sqliteFile notices when an open database is no longer what the next start would find at its path. SQLite does
// not notice, and goes on writing to a file that has been removed.
type sqliteFile struct {
	db *sql.DB
	// handle follows the file wherever it is moved. Closing the handle before db would drop SQLite's locks.
	handle *os.File
	wal    os.FileInfo
	// precondition is nil, or must hold for each write.
	precondition func() error

	mu sync.Mutex
	// checkpointed is the file after the last checkpoint. Only a checkpoint writes to the file, and SQLite is told
	// to start none, so any other change is another program's.
	checkpointed os.FileInfo
	rescued      bool
}

func newSQLiteFile(db *sql.DB, handle *os.File) (*sqliteFile, error) {
	wal, err := os.Stat(handle.Name() + walSuffix)
	if err != nil {
		return nil, err
	}
	checkpointed, err := handle.Stat()
	return &sqliteFile{db: db, handle: handle, wal: wal, checkpointed: checkpointed}, err
}

// Require makes each write to an SQLite file depend on one more condition. Call it before the store is shared.
func (s *Store) Require(precondition func() error) { s.db.file.precondition = precondition }

// CheckFiles returns a [*home.Damage] if an SQLite store's files have been removed, replaced or overwritten.
func (s *Store) CheckFiles() error { return s.db.file.check() }

// TryWrite returns a [*home.Damage] if an SQLite store's files are lost, or its disk takes no write.
func (s *Store) TryWrite(ctx context.Context) error {
	if err := s.CheckFiles(); err != nil {
		return err
	}
	_, err := s.db.DB.ExecContext(ctx, `PRAGMA user_version = 0`) // writes one page, and changes nothing
	return explainDisk(s.db.file.handle.Name(), err)
}

// guard runs write, and fails unless the next start would find what was written.
func (f *sqliteFile) guard(write func() error) error {
	if f == nil {
		return write()
	}
	err := f.check()
	if err == nil && f.precondition != nil {
		err = f.precondition()
	}
	if err == nil {
		err = explainDisk(f.handle.Name(), write())
	}
	if err == nil {
		err = f.check()
	}
	if err == nil {
		f.limitWAL()
	}
	if damage, damaged := errors.AsType[*home.Damage](err); damaged {
		return &tool.Error{Code: tool.NoDatabase, Message: "nothing was stored, since " + damage.Error(), Cause: damage}
	}
	return err
}

func (f *sqliteFile) check() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	path := f.handle.Name()
	file, lost := home.Unmoved(path, f.checkpointed)
	if lost != nil {
		f.rescue()
		return &home.Damage{Cause: "the database " + lost.Error(),
			Fix: "put the file or a backup of it there, and run `toolwell daemon restart`; without one, Toolwell starts empty, so first save what `toolwell get all -o yaml` prints"}
	}
	// Windows updates the times of an open file late.
	if file.Size() != f.checkpointed.Size() || !file.ModTime().Equal(f.checkpointed.ModTime()) && runtime.GOOS != "windows" {
		return &home.Damage{Cause: fmt.Sprintf("another program wrote to the database %s while the daemon had it open", path),
			Fix: "run `toolwell stop`; if you were restoring a backup, copy it there again after that"}
	}
	if _, lost := home.Unmoved(path+walSuffix, f.wal); lost != nil {
		f.rescue()
		return &home.Damage{Cause: "the database's log " + lost.Error(), Fix: "run `toolwell daemon restart`"}
	}
	f.rescued = false
	return nil
}

func (f *sqliteFile) limitWAL() {
	f.mu.Lock()
	defer f.mu.Unlock()
	wal, err := os.Stat(f.handle.Name() + walSuffix)
	if err == nil && wal.Size() > walLimit {
		f.checkpoint("PASSIVE")
	}
}

// rescue empties the WAL into the file, once the two are apart. Otherwise the WAL's writes would be lost, or be
// applied to whichever database is put at the path.
func (f *sqliteFile) rescue() {
	f.rescued = f.rescued || f.checkpoint("TRUNCATE")
}

// checkpoint reports whether it succeeded. After a failure the WAL still holds every write.
func (f *sqliteFile) checkpoint(mode string) bool {
	_, failure := f.db.Exec("PRAGMA wal_checkpoint(" + mode + ")") //nolint:noctx // A request's end must not interrupt it.
	checkpointed, err := f.handle.Stat()
	if err == nil {
		f.checkpointed = checkpointed
	}
	return failure == nil
}

func (f *sqliteFile) close() error {
	_ = f.check() // for the rescue
	return errors.Join(f.db.Close(), f.handle.Close())
}

// explainDisk turns SQLite's failures to read or write the file into a [*home.Damage].
func explainDisk(path string, err error) error {
	failure, fromSQLite := errors.AsType[*sqlite.Error](err)
	if !fromSQLite {
		return err
	}
	const primaryCode = 0xff
	switch failure.Code() & primaryCode {
	case codes.SQLITE_FULL:
		return &home.Damage{Cause: fmt.Sprintf("the disk that holds %s is full", path), Fix: "free some space, and try again"}
	case codes.SQLITE_IOERR:
		return &home.Damage{Cause: fmt.Sprintf("the disk that holds %s failed: %v", path, failure), Fix: "see that the disk works and has room, within your quota too, and try again"}
	case codes.SQLITE_CORRUPT, codes.SQLITE_NOTADB:
		return &home.Damage{Cause: fmt.Sprintf("%s is damaged: %v", path, failure), Fix: "run `toolwell stop`, and replace the file with a backup, or move it away to start empty"}
	}
	return err
}
