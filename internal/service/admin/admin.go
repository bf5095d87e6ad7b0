// Package admin holds the operations that change a workspace. Each is stored before it is
// published as a new snapshot, and before it is acknowledged.
package admin

import (
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/toolwell/toolwell/internal/format/settings"
	"github.com/toolwell/toolwell/internal/protocol/llm"
	"github.com/toolwell/toolwell/internal/rawjson"
	"github.com/toolwell/toolwell/internal/state/catalog"
	"github.com/toolwell/toolwell/internal/state/credential"
	"github.com/toolwell/toolwell/internal/store"
	"github.com/toolwell/toolwell/internal/tool"
	"github.com/toolwell/toolwell/internal/upstream/pool"
)

// Admin changes one workspace.
type Admin struct {
	store *store.Workspace
	key   *credential.Key
	live  *catalog.Live
	pool  *pool.Pool
	// team is set on a team server, which runs nothing for its users and keeps their secrets apart.
	team bool

	published atomic.Pointer[state]
	ownTokens sync.Map // by Role, on a personal install

	mu sync.Mutex
	state
	adding   map[string]bool // names that are taken, though not saved yet
	paths    *catalog.Paths
	assigned []store.Path // by the change that is being made
	editions int
}

// Open reads a workspace from its store, and publishes its first snapshot.
func Open(ctx context.Context, workspace *store.Workspace, key *credential.Key, live *catalog.Live, pool *pool.Pool, team bool) (*Admin, error) {
	a := &Admin{store: workspace, key: key, live: live, pool: pool, team: team, adding: map[string]bool{}, paths: catalog.NewPaths()}
	a.published.Store(&state{})
	pool.Accounts.Store, pool.Accounts.Workspace, pool.Variables.Closed = signIns{a}, workspace.Name, team
	if err := a.CatchUp(ctx); err != nil || team {
		return a, err
	}
	return a, a.loadTokens(ctx)
}

// Workspace returns its name.
func (a *Admin) Workspace() string { return a.store.Name }

func (a *Admin) place(kind, name string) string { return a.store.Name + "/" + kind + "/" + name }

// Settings returns the workspace's settings.
func (a *Admin) Settings() settings.Settings { return a.live.Load().Settings }

// Set changes settings, named and written as on the command line: all of them or none.
func (a *Admin) Set(ctx context.Context, caller *tool.Caller, values map[string]string) error {
	return a.change(ctx, func(ctx context.Context, tx *store.Workspace) error {
		settings, err := a.settingsWith(caller, values)
		if err != nil {
			return err
		}
		a.config.Settings = settings
		return tx.PutSettings(ctx, rawjson.Marshal(settings))
	})
}

func (a *Admin) settingsWith(caller *tool.Caller, values map[string]string) (settings.Settings, error) {
	before := a.config.Settings
	settings := before
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if err := settings.Set(name, values[name]); err != nil {
			return before, err
		}
	}
	if settings.PrivateNetwork && a.team {
		return before, tool.Errorf(tool.Denied, "a team server reaches only the private ranges that its operator names with --allow-network")
	}
	for is, was := range map[*llm.Model]llm.Model{&settings.Model: before.Model, &settings.Embeddings: before.Embeddings} {
		switch {
		case is.Secret == "" || is.Secret == was.Secret && (is.URL == was.URL || !a.team):
		case !a.mayUse(caller, is.Secret):
			// It is not repeated, in case it is the key itself.
			return before, tool.Errorf(tool.Invalid, "this setting takes the name of a stored secret that you can use; store the key with `toolwell secret set NAME` first")
		case a.team:
			is.Owner = caller.Name
		}
	}
	return settings, nil
}
