package update

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// backup is a copy of a database that no daemon has open, in a folder beside the database.
type backup struct{ database string }

func (b backup) folder() string { return filepath.Join(filepath.Dir(b.database), "before-update") }

func (b backup) copy() string { return filepath.Join(b.folder(), filepath.Base(b.database)) }

func (b backup) make() error {
	if err := errors.Join(b.discard(), os.Mkdir(b.folder(), 0o700)); err != nil {
		return err
	}
	return copyDatabase(b.database, b.copy())
}

func (b backup) restore() error { return copyDatabase(b.copy(), b.database) }

func (b backup) discard() error { return os.RemoveAll(b.folder()) }

// copyDatabase also copies the WAL that a killed daemon leaves, and removes any WAL of the database that it replaces.
func copyDatabase(from, to string) error {
	for _, suffix := range []string{"-wal", ""} {
		if err := errors.Join(os.RemoveAll(to+suffix), copyIfThere(from+suffix, to+suffix)); err != nil {
			return err
		}
	}
	return nil
}

func copyIfThere(from, to string) error {
	source, err := os.Open(from)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer source.Close()
	target, err := os.OpenFile(to, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Sync(), target.Close())
}
