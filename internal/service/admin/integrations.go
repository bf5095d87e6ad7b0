package admin

import (
	"cmp"
	"context"
	"slices"

	"github.com/toolwell/toolwell/internal/apitypes"
	"github.com/toolwell/toolwell/internal/protocol/llm"
	"github.com/toolwell/toolwell/internal/rawjson"
	"github.com/toolwell/toolwell/internal/search"
	"github.com/toolwell/toolwell/internal/state/catalog"
	"github.com/toolwell/toolwell/internal/store"
	"github.com/toolwell/toolwell/internal/tool"
)

func (a *Admin) find(name string) (*catalog.Integration, error) {
	return a.findFor(&tool.Caller{Principal: tool.Principal{Role: tool.RoleAdmin}}, name)
}

func (a *Admin) findFor(caller *tool.Caller, name string) (*catalog.Integration, error) {
	var names []string
	for _, in := range a.known(caller) {
		if names = append(names, in.Name); in.Name == name {
			return in, nil
		}
	}
	return nil, tool.NoSuch("integration", name, search.Nearest(name, slices.Values(names), 3), "`toolwell list` shows them all")
}

// Sync lists an integration again, whatever its recent failures, after pinning any further origins.
// If listing fails its catalog stays.
func (a *Admin) Sync(ctx context.Context, caller *tool.Caller, name string, origins ...string) (apitypes.Integration, error) {
	in, err := a.find(name)
	if err == nil && len(origins) > 0 {
		in, err = a.update(ctx, name, func(parts *catalog.Parts) error {
			if !caller.IsOperator() && caller.Name != parts.Owner {
				return tool.Errorf(tool.Denied, "only %s, who gave %s its endpoint, can say where its credential goes", parts.Owner, name)
			}
			return allowOrigins(parts, origins)
		})
	}
	if err != nil {
		return apitypes.Integration{}, err
	}
	a.pool.Forgive(name)
	_, failure := a.pool.List(ctx, in, caller)
	status, err := a.Status(caller, name)
	if noteFailure(&status, failure); failure != nil && ctx.Err() == nil && !in.PerUser {
		a.noteContact(name, status.Error)
	}
	return status, err
}

// Configure changes an integration. Disabling it stops its upstream; ending review releases the
// tools that wait for it.
func (a *Admin) Configure(ctx context.Context, caller *tool.Caller, name string, change apitypes.IntegrationChange) (apitypes.Integration, error) {
	in, err := a.update(ctx, name, func(parts *catalog.Parts) error {
		parts.Enabled = *cmp.Or(change.Enabled, &parts.Enabled)
		parts.ReadOnly = *cmp.Or(change.ReadOnly, &parts.ReadOnly)
		parts.HideNewTools = *cmp.Or(change.HideNewTools, &parts.HideNewTools)
		return nil
	})
	if err != nil {
		return apitypes.Integration{}, err
	}
	return a.statusOf(caller, in), nil
}

// update edits an integration, and stores and publishes it.
func (a *Admin) update(ctx context.Context, name string, edit func(*catalog.Parts) error) (in *catalog.Integration, err error) {
	err = a.change(ctx, func(ctx context.Context, tx *store.Workspace) error {
		if in, err = a.find(name); err != nil {
			return err
		}
		parts := in.Parts
		if parts.Modified, err = now().UnixMilli(), edit(&parts); err == nil {
			err = a.put(ctx, tx, parts, 0)
		}
		in = a.integrations[name]
		return err
	})
	return in, err
}

// Remove deletes an integration with its tools and credentials, and stops its upstream.
func (a *Admin) Remove(ctx context.Context, name string) error {
	return a.change(ctx, func(ctx context.Context, tx *store.Workspace) error {
		if _, err := a.find(name); err != nil {
			return err
		}
		return a.delete(ctx, tx, name)
	})
}

func (a *Admin) delete(ctx context.Context, tx *store.Workspace, name string) error {
	if err := a.checkUnused(name, func(c llm.Client) bool { return slices.Contains(c.Integrations, name) }); err != nil {
		return err
	}
	delete(a.integrations, name)
	return cmp.Or(deleteSignIns(ctx, tx, name), tx.DeleteIntegration(ctx, name))
}

// Replace makes the workspace's integrations exactly these, and starts none of them. One whose
// endpoint is unchanged keeps its process and its catalog; cached may know the catalog of another.
func (a *Admin) Replace(ctx context.Context, definitions []tool.Integration, cached func(tool.Integration) *tool.Listing) error {
	return a.change(ctx, func(ctx context.Context, tx *store.Workspace) (err error) {
		for name := range a.integrations {
			if !slices.ContainsFunc(definitions, func(d tool.Integration) bool { return d.Name == name }) {
				err = cmp.Or(err, a.delete(ctx, tx, name))
			}
		}
		for _, definition := range definitions {
			switch old := a.integrations[definition.Name]; {
			case old == nil || old.Fingerprint != definition.Endpoint.Fingerprint():
				err = cmp.Or(err, a.put(ctx, tx, a.redefined(definition, cached(definition)), 0))
			case !slices.Equal(rawjson.Marshal(old.Integration), rawjson.Marshal(definition)):
				err = cmp.Or(err, a.put(ctx, tx, a.redefined(definition, old.Listing), 0))
			}
		}
		return err
	})
}
