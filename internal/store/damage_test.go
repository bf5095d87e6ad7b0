package store

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/toolwell/toolwell/internal/system/home"
)

// openWithSecret returns the one workspace of a file, after storing a secret in it.
func openWithSecret(t *testing.T, path, name string) (*Store, *Workspace) {
	s := must(Open(t.Context(), path))
	must(s.CreateWorkspace(t.Context(), "w"))
	w := must(s.Workspace(t.Context(), "w"))
	must(0, w.PutSecret(t.Context(), SealedSecret{Name: name, Sealed: []byte{1}}))
	return s, w
}

func secretsIn(t *testing.T, path string) []string {
	s := must(Open(t.Context(), path))
	defer s.Close()
	return must(collect(t.Context(), s.db, singleColumn[string], `SELECT name FROM secrets ORDER BY name`))
}

// refuses checks that a statement and a transaction both fail, and say why.
func refuses(t *testing.T, w *Workspace, size int, cause string) {
	t.Helper()
	late := SealedSecret{Name: "late", Sealed: make([]byte, size)}
	for _, err := range []error{
		w.PutSecret(t.Context(), late),
		w.Change(t.Context(), func(tx *Workspace, _ int64) error { return tx.PutSecret(t.Context(), late) }),
	} {
		damage, damaged := errors.AsType[*home.Damage](err)
		if !damaged || !strings.Contains(damage.Cause, cause) {
			t.Errorf("got %v, want a refusal with %q", err, cause)
		}
	}
}

func TestWritesToALostFileAreRefused(t *testing.T) {
	for name, c := range map[string]struct {
		damage func(path, other string) error
		cause  string
		// atPath and atOther are the secrets in each file afterwards.
		atPath, atOther string
	}{
		"removed":     {func(path, _ string) error { return os.Remove(path) }, "db was removed", "[]", "[backup]"},
		"moved away":  {os.Rename, "db was removed", "[]", "[early]"},
		"replaced":    {func(path, other string) error { return os.Rename(other, path) }, "db was replaced", "[backup]", "[]"},
		"log removed": {func(path, _ string) error { return os.Remove(path + walSuffix) }, "db-wal was removed", "[early]", "[backup]"},
	} {
		t.Run(name, func(t *testing.T) {
			path, other := filepath.Join(t.TempDir(), "db"), filepath.Join(t.TempDir(), "other")
			backup, _ := openWithSecret(t, other, "backup")
			backup.Close()
			s, w := openWithSecret(t, path, "early")
			must(0, c.damage(path, other))
			refuses(t, w, 1, c.cause)
			s.Close()
			same(t, secretsIn(t, path), c.atPath)
			same(t, secretsIn(t, other), c.atOther)
		})
	}
}

func TestWritesToAnOverwrittenFileAreRefused(t *testing.T) {
	path, other := filepath.Join(t.TempDir(), "db"), filepath.Join(t.TempDir(), "other")
	backup, _ := openWithSecret(t, other, "backup")
	backup.Close()
	s, w := openWithSecret(t, path, "early")
	defer s.Close()
	must(0, os.WriteFile(path, must(os.ReadFile(other)), 0o600))
	refuses(t, w, 1, "another program wrote")
}

func TestAWriteFailsIfTheFileGoesMeanwhile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "db")
	s, w := openWithSecret(t, path, "early")
	defer s.Close()
	err := w.Change(t.Context(), func(*Workspace, int64) error { return os.Remove(path) })
	_, damaged := errors.AsType[*home.Damage](err)
	same(t, damaged, "true")
}

func TestWritesGoOnOnceTheFileIsBack(t *testing.T) {
	path := filepath.Join(t.TempDir(), "db")
	s, w := openWithSecret(t, path, "early")
	must(0, os.Rename(path, path+".away"))
	refuses(t, w, 1, "was removed")
	must(0, os.Rename(path+".away", path))
	must(0, w.PutSecret(t.Context(), SealedSecret{Name: "later", Sealed: []byte{1}}))
	s.Close()
	same(t, secretsIn(t, path), "[early later]")
}

func TestAFullDiskIsNamed(t *testing.T) {
	s, w := openWithSecret(t, filepath.Join(t.TempDir(), "db"), "early")
	defer s.Close()
	must(s.db.ExecContext(t.Context(), `PRAGMA max_page_count = 1`)) // which SQLite raises to the present size
	refuses(t, w, 1<<20, "is full")
}

func TestTryWriteReachesTheDisk(t *testing.T) {
	path := filepath.Join(t.TempDir(), "db")
	s, _ := openWithSecret(t, path, "early")
	defer s.Close()
	before := must(os.Stat(path + walSuffix)).Size()
	must(0, s.TryWrite(t.Context()))
	same(t, must(os.Stat(path+walSuffix)).Size() > before, "true")
}

func TestCheckpointsBoundTheLogAndAreNoDamage(t *testing.T) {
	path := filepath.Join(t.TempDir(), "db")
	s, w := openWithSecret(t, path, "early")
	defer s.Close()
	for i := range 16 {
		must(0, w.PutSecret(t.Context(), SealedSecret{Name: strings.Repeat("n", i+1), Sealed: make([]byte, walLimit/4)}))
		if size := must(os.Stat(path + walSuffix)).Size(); size > 2*walLimit {
			t.Fatalf("the log has grown to %d bytes", size)
		}
	}
	same(t, s.CheckFiles(), "<nil>")
}
