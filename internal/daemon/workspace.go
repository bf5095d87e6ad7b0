// Package daemon wires the parts together and runs them: as the daemon of a home, in-process for a
// config file, or as a replica of a team server.
package daemon

import (
	"context"
	"errors"
	"os/user"

	"github.com/toolwell/toolwell/internal/face/api"
	"github.com/toolwell/toolwell/internal/face/code"
	"github.com/toolwell/toolwell/internal/face/mcp"
	"github.com/toolwell/toolwell/internal/guard/sandbox"
	"github.com/toolwell/toolwell/internal/service/admin"
	"github.com/toolwell/toolwell/internal/service/gateway"
	"github.com/toolwell/toolwell/internal/state/audit"
	"github.com/toolwell/toolwell/internal/state/catalog"
	"github.com/toolwell/toolwell/internal/state/credential"
	"github.com/toolwell/toolwell/internal/store"
	"github.com/toolwell/toolwell/internal/system/home"
	"github.com/toolwell/toolwell/internal/system/logbook"
	"github.com/toolwell/toolwell/internal/tool"
	"github.com/toolwell/toolwell/internal/upstream/pool"
)

// wiring is what the workspaces of a process are made with.
type wiring struct {
	key    *credential.Key
	engine *sandbox.Engine
	// host is nil for a config file, which has no routes and no audit log.
	host *api.Host
}

func newEngine(h home.Home) *sandbox.Engine {
	return sandbox.New(h.Cache("sandbox"), sandbox.DefaultLimits)
}

// workspace is all that serves one workspace.
type workspace struct {
	api.API
	stored *store.Workspace
	pool   *pool.Pool
	end    func()
}

// open starts no upstream. Agents' connections end with ctx.
func (with wiring) open(ctx context.Context, stored *store.Workspace, log func(integration, line string)) (_ *workspace, err error) {
	ctx, end := context.WithCancel(ctx)
	live := &catalog.Live{}
	w := &workspace{API: api.API{Host: with.host, Closed: ctx.Done()}, stored: stored, pool: pool.NewPool(live, log), end: end}
	if with.host != nil {
		w.Audit = audit.New(stored, func(warning string) { log(logbook.Daemon, warning) })
	}
	w.Gateway = gateway.New(live, w.pool, stored, w.Audit)
	if w.Admin, err = admin.Open(ctx, stored, with.key, live, w.pool, with.host != nil && with.host.Team != nil); err == nil {
		err = w.Gateway.Open(ctx)
	}
	if err != nil {
		end()
		return nil, err
	}
	w.pool.Listed = w.Admin.Listed
	w.Snippets = code.Runner{Gateway: w.Gateway, Engine: with.engine}
	w.MCP = mcp.NewServer(ctx, w.Snippets)
	return w, nil
}

// openDefault opens the one workspace of a store that this process owns.
func (with wiring) openDefault(ctx context.Context, db *store.Store, log func(integration, line string)) (*workspace, error) {
	if _, err := db.CreateWorkspace(ctx, tool.DefaultWorkspace); err != nil {
		return nil, err
	}
	stored, err := db.Workspace(ctx, tool.DefaultWorkspace)
	if err != nil {
		return nil, err
	}
	return with.open(ctx, stored, log)
}

// openScratch opens a workspace that is kept in memory, until the function that it returns is called.
func openScratch(ctx context.Context, h home.Home, log func(integration, line string)) (*workspace, func(), error) {
	key, err := credential.NewKey()
	if err != nil {
		return nil, nil, err
	}
	db, err := store.OpenMemory(ctx)
	if err != nil {
		return nil, nil, err
	}
	w, err := wiring{key: key, engine: newEngine(h)}.openDefault(ctx, db, log)
	if err != nil {
		return nil, nil, errors.Join(err, db.Close())
	}
	w.pool.Accounts.Unattended = true
	return w, func() {
		w.close()
		db.Close()
	}, nil
}

// close ends its connections and upstreams, and stores what it has learnt and recorded.
func (w *workspace) close() {
	w.end()
	w.pool.Close()
	w.Gateway.Close()
	w.Audit.Close()
}

// userName names the one caller of a personal install.
func userName() string {
	if current, err := user.Current(); err == nil {
		return current.Username
	}
	return "user"
}
