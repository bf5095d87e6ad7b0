package admin

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/toolwell/toolwell/internal/apitypes"
	"github.com/toolwell/toolwell/internal/guard/policy"
	"github.com/toolwell/toolwell/internal/state/catalog"
	"github.com/toolwell/toolwell/internal/store"
	"github.com/toolwell/toolwell/internal/tool"
)

// storeTimeout bounds a change, so that a database that hangs does not hold every later one.
const storeTimeout = 30 * time.Second

// state is a workspace at one revision of its store. One that has been published is never changed.
type state struct {
	revision     int64
	config       catalog.Configuration
	integrations map[string]*catalog.Integration
	rules        policy.Rules
	grants       map[string]grant // by secret
	users        map[string]apitypes.User
	tokens       map[string]apitypes.UserToken // by hash
}

func (s state) clone() state {
	c := &s.config
	c.Secrets, c.LLMClients, c.Providers = cloned(c.Secrets), cloned(c.LLMClients), cloned(c.Providers)
	s.integrations, s.grants, s.users, s.tokens = cloned(s.integrations), cloned(s.grants), cloned(s.users), cloned(s.tokens)
	return s
}

func cloned[T any](m map[string]T) map[string]T {
	c := make(map[string]T, len(m))
	maps.Copy(c, m)
	return c
}

// change runs write on the latest state, and publishes what it did once that is stored. If it fails,
// nothing has changed. write must reach the store through tx alone. Any of stored runs before the publishing.
func (a *Admin) change(ctx context.Context, write func(ctx context.Context, tx *store.Workspace) error, stored ...func()) error {
	return a.inTurn(ctx, func(ctx context.Context) error {
		err := a.store.Change(ctx, func(tx *store.Workspace, revision int64) error {
			if err := a.load(ctx, tx, revision-1); err != nil {
				return err
			}
			a.revision = revision
			return write(ctx, tx)
		})
		for _, do := range stored {
			if err == nil {
				do()
			}
		}
		return err
	})
}

// CatchUp publishes what other replicas have changed.
func (a *Admin) CatchUp(ctx context.Context) error {
	if revision, err := a.store.Revision(ctx); err != nil || revision == a.published.Load().revision {
		return explainStore(err)
	}
	return a.inTurn(ctx, func(ctx context.Context) error {
		return a.store.Read(ctx, func(tx *store.Workspace, revision int64) error { return a.load(ctx, tx, revision) })
	})
}

// inTurn lets edit work on a copy of the state. Afterwards it stops the upstreams that are no longer called for.
func (a *Admin) inTurn(ctx context.Context, edit func(context.Context) error) error {
	a.mu.Lock()
	// A write that was cancelled at its commit may have happened, so its caller cannot cancel it.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), storeTimeout)
	defer cancel()
	before := a.published.Load()
	a.state, a.assigned = before.clone(), nil
	err := edit(ctx)
	if err == nil {
		a.publish()
	} else {
		a.state = a.published.Load().clone()
		for _, p := range a.assigned {
			a.paths.Forget(catalog.Owner{Integration: p.Integration, Tool: p.Tool})
		}
	}
	after := a.published.Load()
	a.mu.Unlock()

	a.pool.Accounts.Forget(func(integration, user string) bool {
		_, wasUser := before.users[user]
		_, isUser := after.users[user]
		was, is := before.integrations[integration], after.integrations[integration]
		return was != nil && (is == nil || is.Owner != was.Owner) || wasUser && !isUser
	})
	a.pool.Prune(slices.Collect(maps.Keys(before.integrations))...)
	return explainStore(err)
}

// publish must be called with the lock held.
func (a *Admin) publish() {
	if a.published.Load().revision == a.revision && maps.Equal(a.published.Load().integrations, a.integrations) {
		return
	}
	credentials := slices.Collect(maps.Values(a.config.Secrets))
	for _, in := range a.integrations {
		credentials = append(credentials, in.Credentials...)
	}
	slices.Sort(credentials)
	a.pool.Redactor.Keep("configuration", credentials...)
	a.published.Store(new(a.state))
	a.live.Publish(catalog.NewSnapshot(a.config, slices.Collect(maps.Values(a.integrations))))
	a.state = a.clone()
}

// explainStore words a failure that is not one of our own refusals.
func explainStore(err error) error {
	if _, ours := errors.AsType[*tool.Error](err); ours || err == nil {
		return err
	}
	if errors.Is(err, store.ErrNoWorkspace) {
		return &tool.Error{Code: tool.NotFound, Message: "the workspace has been deleted", Cause: err}
	}
	return &tool.Error{Code: tool.NoDatabase, Message: "the database failed, so nothing was acknowledged; try again once it is back: " + err.Error(), Cause: err}
}
