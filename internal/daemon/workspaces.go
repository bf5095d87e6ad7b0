package daemon

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/toolwell/toolwell/internal/apitypes"
	"github.com/toolwell/toolwell/internal/face/api"
	"github.com/toolwell/toolwell/internal/service/identity"
	"github.com/toolwell/toolwell/internal/state/audit"
	"github.com/toolwell/toolwell/internal/state/workspace"
	"github.com/toolwell/toolwell/internal/store"
	"github.com/toolwell/toolwell/internal/system/logbook"
	"github.com/toolwell/toolwell/internal/system/panics"
	"github.com/toolwell/toolwell/internal/tool"
)

// workspaces holds those of a team server that this replica has in use. Each is opened at its first request.
type workspaces struct {
	wiring
	operatorToken string
	life          context.Context
	db            *store.Store
	log           *slog.Logger
	// logs is a scratch folder for the logs of their integrations.
	logs string

	opened  sync.Map // of *services, by name
	opening singleflight.Group
}

func noWorkspace(name string) error {
	return tool.Errorf(tool.NotFound, "there is no workspace named %.80q; `toolwell workspace list` shows them all", name)
}

// explain words a failure of the store.
func explain(name string, err error) error {
	if errors.Is(err, store.ErrNoWorkspace) {
		return noWorkspace(name)
	}
	return workspace.ExplainStore(err)
}

func (all *workspaces) directory(ctx context.Context, name string, fresh bool) (*identity.Directory, error) {
	if fresh {
		return directoryOf(all.fresh(ctx, name))
	}
	return directoryOf(all.find(ctx, name))
}

func (all *workspaces) find(ctx context.Context, name string) (*api.API, error) {
	if w, open := all.opened.Load(name); open {
		return &w.(*services).API, nil
	} else if tool.CheckName(name) != nil {
		return nil, noWorkspace(name)
	}
	select {
	case found := <-all.opening.DoChan(name, func() (any, error) { return all.load(name) }):
		if found.Err != nil {
			return nil, explain(name, found.Err)
		}
		return all.fresh(ctx, name)
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (all *workspaces) load(name string) (_ any, err error) {
	defer panics.Recover(&err) // singleflight would end the process
	if _, open := all.opened.Load(name); open {
		return nil, nil
	}
	stored, err := all.db.Workspace(all.life, name)
	if err != nil {
		return nil, err
	}
	folder, err := os.MkdirTemp(all.logs, "")
	if err != nil {
		return nil, tool.AsError(err)
	}
	book := logbook.New(folder)
	w, err := all.open(all.life, stored, hooks{log: func(integration, line string) {
		book.Add(integration, line)
		all.log.Info(line, "workspace", name, "integration", integration)
	}})
	if err != nil {
		return nil, errors.Join(err, os.Remove(folder))
	}
	w.Logs = book
	w.workspace.Redactor.Keep("operator", all.operatorToken)
	all.opened.Store(name, w)
	go all.catchUp(name, "", false) // what was announced while it was loading found nobody
	return nil, nil
}

// fresh returns a workspace with all that other replicas have changed.
func (all *workspaces) fresh(ctx context.Context, name string) (*api.API, error) {
	found, open := all.opened.Load(name)
	if !open {
		return all.find(ctx, name)
	}
	w := found.(*services)
	err := w.workspace.CatchUp(ctx)
	if errors.Is(err, store.ErrNoWorkspace) {
		if all.opened.CompareAndDelete(name, w) {
			w.end()
			go all.discard(w)
		}
		return all.find(ctx, name) // there may be a new one of that name
	}
	return &w.API, err
}

func (all *workspaces) discard(w *services) {
	w.close()
	os.RemoveAll(filepath.Dir(w.Logs.File(logbook.Daemon)))
}

// catchUp follows an announcement. A failure is tried again, since it may hold a revocation.
func (all *workspaces) catchUp(name, subject string, signIns bool) {
	for all.life.Err() == nil {
		if _, open := all.opened.Load(name); !open {
			return
		}
		a, err := all.fresh(all.life, name)
		if err == nil && signIns {
			a.Admin.SignIns.Reread(subject)
		}
		if err == nil || tool.AsError(err).Code != tool.NoDatabase {
			return
		}
		time.Sleep(200 * time.Millisecond)
	}
}

// follow keeps the open workspaces up to date, for as long as the replica runs.
func (all *workspaces) follow() {
	all.db.Listen(all.life, store.Listener{
		Announced: func(name, subject string) { go all.catchUp(name, subject, subject != "") },
		Connected: func() {
			all.log.Info("listening for changes")
			for name := range all.opened.Range {
				go all.catchUp(name.(string), "", true)
			}
		},
		Lost: func(err error) {
			all.log.Warn("the database cannot be reached; calls go on with the last configuration", "error", err)
		},
	})
}

// recoverJournals opens the workspaces that have a journal here, which stores what a crash left of their audit logs.
func (all *workspaces) recoverJournals() {
	for _, name := range audit.Journaled(all.journals) {
		_, _ = all.find(all.life, name) // a workspace that fails to open now is opened at its first request
	}
}

func (all *workspaces) Opened() (open []*api.API) {
	for _, w := range all.opened.Range {
		open = append(open, &w.(*services).API)
	}
	return open
}

func (all *workspaces) Ping(ctx context.Context) error { return all.db.Ping(ctx) }

func (all *workspaces) List(ctx context.Context) (listed []apitypes.Workspace, err error) {
	stored, err := all.db.Workspaces(ctx)
	for _, w := range stored {
		listed = append(listed, apitypes.Workspace{Name: w.Name, Created: w.Created})
	}
	return listed, explain("", err)
}

func (all *workspaces) Create(ctx context.Context, name string) error {
	if err := tool.CheckName(name); err != nil {
		return tool.Errorf(tool.Invalid, "%v", err)
	}
	created, err := all.db.CreateWorkspace(ctx, name)
	if err == nil && !created {
		return tool.Errorf(tool.Conflict, "there is already a workspace named %s", name)
	}
	return explain(name, err)
}

func (all *workspaces) Delete(ctx context.Context, name string) error {
	if name == tool.DefaultWorkspace {
		return tool.Errorf(tool.Conflict, "the workspace %s cannot be deleted; delete what is in it instead", name)
	} else if tool.CheckName(name) != nil {
		return noWorkspace(name)
	}
	stored, err := all.db.Workspace(ctx, name)
	if err == nil {
		err = stored.Delete(context.WithoutCancel(ctx))
	}
	if err == nil {
		all.catchUp(name, "", false)
	}
	return explain(name, err)
}

// refresh is a job.
func (all *workspaces) refresh(ctx context.Context, name string) error {
	a, err := all.fresh(ctx, name)
	if err == nil {
		a.Admin.Integrations.Refresh(ctx)
	}
	return err
}

func (all *workspaces) close() {
	var closing sync.WaitGroup
	for _, w := range all.opened.Range {
		closing.Go(w.(*services).close)
	}
	closing.Wait()
	os.RemoveAll(all.logs)
}
