package admin

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/toolwell/toolwell/internal/format/settings"
	"github.com/toolwell/toolwell/internal/rawjson"
	"github.com/toolwell/toolwell/internal/state/catalog"
	"github.com/toolwell/toolwell/internal/store"
	"github.com/toolwell/toolwell/internal/tool"
	"github.com/toolwell/toolwell/internal/upstream/pool"
)

// The kinds under which resources are stored.
const (
	kindLLMClient = "LLMClient"
	kindProvider  = "Provider"
	kindUser      = "User"
	kindToken     = "Token"
)

// load brings the state to the revision that tx sees, and publishes it.
func (a *Admin) load(ctx context.Context, tx *store.Workspace, revision int64) error {
	if revision == a.revision {
		return nil
	}
	stored, err := tx.Settings(ctx)
	if err != nil {
		return err
	}
	a.config.Settings = settings.Default()
	if err := unmarshal("the settings", stored, &a.config.Settings); err != nil {
		return err
	}
	for _, part := range []func(context.Context, *store.Workspace) error{a.loadSecrets, a.loadResources, a.loadIntegrations} {
		if err := part(ctx, tx); err != nil {
			return err
		}
	}
	a.revision = revision
	a.publish()
	return nil
}

func unmarshal(what string, data []byte, into any) error {
	if err := rawjson.Unmarshal(data, into); data != nil && err != nil {
		return tool.Errorf(tool.Internal, "what is stored of %s cannot be read: %v", what, err)
	}
	return nil
}

func (a *Admin) unseal(sealed []byte, kind, name string) ([]byte, error) {
	value, err := a.key.Open(sealed, a.place(kind, name))
	if err != nil {
		return nil, tool.AsError(err)
	}
	return value, nil
}

func (a *Admin) loadSecrets(ctx context.Context, tx *store.Workspace) error {
	rows, err := tx.Secrets(ctx)
	a.config.Secrets, a.grants = map[string]string{}, map[string]grant{}
	for _, row := range rows {
		value, err := a.unseal(row.Sealed, "secret", row.Name)
		if err != nil {
			return err
		}
		a.config.Secrets[row.Name], a.grants[row.Name] = string(value), grant{row.Owner, strings.Fields(row.Shared)}
	}
	return err
}

func (a *Admin) loadResources(ctx context.Context, tx *store.Workspace) error {
	rows, err := tx.Resources(ctx)
	return errors.Join(err,
		decodeAll(rows, kindLLMClient, &a.config.LLMClients), decodeAll(rows, kindProvider, &a.config.Providers),
		decodeAll(rows, kindUser, &a.users), decodeAll(rows, kindToken, &a.tokens))
}

func decodeAll[T any](rows []store.Resource, kind string, into *map[string]T) error {
	*into = map[string]T{}
	for _, row := range rows {
		if row.Kind == kind {
			var resource T
			if err := unmarshal(kind+" "+row.Name, row.Document, &resource); err != nil {
				return err
			}
			(*into)[row.Name] = resource
		}
	}
	return nil
}

// keep stores a resource, and enters it in the state's map of its kind.
func keep[T any](ctx context.Context, tx *store.Workspace, kind string, all map[string]T, name string, resource T) error {
	all[name] = resource
	return tx.PutResource(ctx, store.Resource{Kind: kind, Name: name, Document: rawjson.Marshal(resource)})
}

func drop[T any](ctx context.Context, tx *store.Workspace, kind string, all map[string]T, name string) error {
	delete(all, name)
	return tx.DeleteResource(ctx, kind, name)
}

// loadIntegrations reads only those that have changed, since a listing can be megabytes.
func (a *Admin) loadIntegrations(ctx context.Context, tx *store.Workspace) error {
	names, err := tx.IntegrationNames(ctx)
	if err != nil {
		return err
	}
	maps.DeleteFunc(a.integrations, func(name string, _ *catalog.Integration) bool { return !slices.Contains(names, name) })
	rules, err := tx.Rules(ctx)
	if err != nil {
		return err
	}
	slices.Sort(rules)
	a.setRules(rules)
	paths, err := tx.Paths(ctx, a.revision)
	if err != nil {
		return err
	}
	for _, p := range paths {
		a.paths.Record(p.Path, catalog.Owner{Integration: p.Integration, Tool: p.Tool})
	}
	rows, err := tx.Integrations(ctx, a.revision)
	for _, row := range rows {
		parts, err := a.decode(row)
		if err != nil {
			return err
		}
		a.integrations[row.Name], _ = a.prepare(parts, 0)
	}
	return err
}

func (a *Admin) decode(row store.Integration) (catalog.Parts, error) {
	parts := catalog.Parts{Integration: tool.NewIntegration(), ID: row.ID, Stamp: tool.Stamp{Owner: row.Owner, Added: row.Added, Modified: row.Modified}}
	endpoint, err := a.unseal(row.Endpoint, "integration", row.Name)
	if err != nil {
		return parts, err
	}
	err = errors.Join(unmarshal(row.Name, row.Definition, &parts.Integration), unmarshal(row.Name, endpoint, &parts.Endpoint), unmarshal(row.Name, row.Notes, &parts.Notes))
	if old := a.integrations[row.Name]; old != nil && old.Listing != nil && bytes.Equal(old.Listing.Encode(), row.Listing) {
		parts.Listing, parts.Document = old.Listing, old.Document // and with them its search index
	} else if err == nil {
		err = unmarshal(row.Name, row.Listing, &parts.Listing)
		parts.Document = pool.LoadDocument(parts.Type, parts.Listing)
	}
	return parts, err
}
