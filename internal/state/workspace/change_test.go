package workspace

import (
	"errors"
	"io"
	"log"
	"os"
	"testing"

	"github.com/toolwell/toolwell/internal/rawjson"
	"github.com/toolwell/toolwell/internal/state/credential"
	"github.com/toolwell/toolwell/internal/store"
	"github.com/toolwell/toolwell/internal/tool"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// replicas returns a function that opens one stored workspace anew each time.
func replicas(t *testing.T) func() *Workspace {
	db, err := store.OpenMemory(t.Context())
	must(t, err)
	t.Cleanup(func() { db.Close() })
	_, err = db.CreateWorkspace(t.Context(), "w")
	must(t, err)
	stored, err := db.Workspace(t.Context(), "w")
	must(t, err)
	key, err := credential.NewKey()
	must(t, err)
	return func() *Workspace {
		w, err := Open(t.Context(), Options{Store: stored, Key: key, LoadDocument: func(tool.Type, *tool.Listing) tool.Document { return nil }})
		must(t, err)
		return w
	}
}

func add(tx *Tx, name, toolName string) error {
	in := tool.NewIntegration()
	in.Name = name
	return tx.PutIntegration(tx.Redefined(in, &tool.Listing{Tools: tool.List{Items: []rawjson.Value{rawjson.Value(`{"name":"` + toolName + `"}`)}}}))
}

func TestAChangeThatFailsOrPanicsLeavesNoTrace(t *testing.T) {
	log.SetOutput(io.Discard)
	defer log.SetOutput(os.Stderr)
	for code, end := range map[tool.Code]func() error{
		tool.Conflict:   func() error { return tool.Errorf(tool.Conflict, "no") },
		tool.NoDatabase: func() error { return errors.New("the disk is full") },
		tool.Internal:   func() error { panic("a bug") },
	} {
		open := replicas(t)
		w := open()
		before := w.Live.Load()
		err := w.Change(t.Context(), func(tx *Tx) error {
			must(t, add(tx, "a", "b_c"))
			must(t, tx.PutSecret("key", "value", Grant{}))
			return end()
		})
		if err == nil || tool.AsError(err).Code != code || w.Live.Load() != before {
			t.Errorf("want %s and no new snapshot, got %v", code, err)
		}
		// The next change gets its turn, and the path that the failed change had taken.
		must(t, w.Change(t.Context(), func(tx *Tx) error { return add(tx, "a_b", "c") }))
		for _, each := range []*Workspace{w, open()} {
			if s := each.Live.Load(); len(s.Integrations) != 1 || len(s.Secrets) != 0 || s.Tool("a_b_c") == nil {
				t.Errorf("after %s the workspace has %+v", code, s)
			}
		}
	}
}

func TestAChangeBuildsOnWhatAnotherReplicaStored(t *testing.T) {
	open := replicas(t)
	first, second := open(), open()
	must(t, first.Change(t.Context(), func(tx *Tx) error { return add(tx, "a", "b_c") }))
	must(t, second.Change(t.Context(), func(tx *Tx) error { return add(tx, "a_b", "c") }))
	must(t, first.CatchUp(t.Context()))
	for _, w := range []*Workspace{first, second} {
		s := w.Live.Load()
		if s.Tool("a_b_c").Integration.Name != "a" || s.Tool("a_b/c").Path == "a_b_c" || s.Integration("a_b").ID != 2 {
			t.Errorf("the paths are %s and %s", s.Tool("a/b_c").Path, s.Tool("a_b/c").Path)
		}
	}
}
