package admin

import (
	"bytes"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/toolwell/toolwell/internal/guard/policy"
	"github.com/toolwell/toolwell/internal/rawjson"
	"github.com/toolwell/toolwell/internal/state/catalog"
	"github.com/toolwell/toolwell/internal/store"
	"github.com/toolwell/toolwell/internal/system/logbook"
	"github.com/toolwell/toolwell/internal/tool"
	"github.com/toolwell/toolwell/internal/upstream/pool"
)

// redefined gives an integration, which may be new, a definition and a listing. It keeps its notes.
func (a *Admin) redefined(definition tool.Integration, listing *tool.Listing) catalog.Parts {
	var parts catalog.Parts
	if old := a.integrations[definition.Name]; old != nil {
		parts = old.Parts
	}
	listing = shareable(&definition, listing)
	if parts.Integration = definition; parts.Listing != listing {
		parts.Listing, parts.Document = listing, pool.LoadDocument(definition.Type, listing)
	}
	return parts
}

// shareable keeps only the tools of a server that each user signs in to, since the rest may be about whoever listed it.
func shareable(in *tool.Integration, l *tool.Listing) *tool.Listing {
	if !in.PerUser || l == nil || len(l.Instructions)+len(l.Prompts.Items)+len(l.Resources.Items)+len(l.Templates.Items) == 0 {
		return l
	}
	tools := *l
	tools.Instructions, tools.Prompts, tools.Resources, tools.Templates = "", tool.List{}, tool.List{}, tool.List{}
	return &tools
}

// prepare gives an integration's tools their paths, and its lists their revisions: new ones for
// those that changed or were announced as changed. It returns the paths that are new.
func (a *Admin) prepare(parts catalog.Parts, announced tool.Lists) (*catalog.Integration, []store.Path) {
	var added []store.Path
	old := a.integrations[parts.Name]
	in := catalog.NewIntegration(parts, a.rules, func(owner catalog.Owner) string {
		path, isNew := a.paths.Assign(owner)
		if isNew {
			added = append(added, store.Path{Path: path, Integration: owner.Integration, Tool: owner.Tool})
		}
		return path
	}, old)
	in.Revisions = map[tool.Lists]int{}
	before := &tool.Listing{}
	if old != nil {
		before, in.Revisions = old.Offers(), maps.Clone(old.Revisions)
		if !slices.EqualFunc(old.Tools, in.Tools, shownAlike) {
			announced |= tool.ToolList
		}
	}
	a.editions++
	changed := announced | in.Offers().Changes(before)
	for _, list := range []tool.Lists{tool.ToolList, tool.PromptList, tool.ResourceList} {
		if changed&list != 0 {
			in.Revisions[list] = a.editions
		}
	}
	return in, added
}

func shownAlike(a, b *catalog.Tool) bool {
	anyone := policy.AnyAgent()
	return a.Verdict(anyone).Exposed == b.Verdict(anyone).Exposed && a.Integration.Notes[a.Name].Wording == b.Integration.Notes[b.Name].Wording
}

// setRules replaces the rules, and applies them to every integration.
func (a *Admin) setRules(rules policy.Rules) {
	if slices.Equal(a.rules, rules) {
		return
	}
	a.rules = rules
	for name, in := range a.integrations {
		a.integrations[name], _ = a.prepare(in.Parts, 0)
	}
}

// put stores an integration, as a part of a change.
func (a *Admin) put(ctx context.Context, tx *store.Workspace, parts catalog.Parts, announced tool.Lists) error {
	if err := pinOrigins(&parts); err != nil {
		return err
	}
	if parts.ID == 0 {
		for _, other := range a.integrations {
			parts.ID = max(parts.ID, other.ID)
		}
		parts.ID, parts.Added, parts.Modified = parts.ID+1, now().UnixMilli(), now().UnixMilli()
	}
	parts.Notes = review(a.integrations[parts.Name], parts)
	in, added := a.prepare(parts, announced)
	a.integrations[in.Name], a.assigned = in, append(a.assigned, added...)
	definition := in.Integration
	definition.Endpoint = tool.Endpoint{}
	row := store.Integration{
		Name: in.Name, ID: in.ID, Owner: in.Owner, Added: in.Added, Modified: in.Modified, Definition: rawjson.Marshal(definition), Notes: rawjson.Marshal(in.Notes),
		Endpoint: a.key.Seal(rawjson.Marshal(in.Endpoint), a.place("integration", in.Name)),
	}
	if in.Listing != nil {
		row.Listing = in.Listing.Encode()
	}
	return tx.PutIntegration(ctx, row, added)
}

// Listed records what an upstream offers now, unless its integration has changed since it started.
func (a *Admin) Listed(started *catalog.Integration, listing *tool.Listing, announced tool.Lists) (err error) {
	current := func(s *state) *catalog.Integration {
		if in := s.integrations[started.Name]; in != nil && in.Fingerprint == started.Fingerprint {
			return in
		}
		return nil
	}
	ctx := context.Background()
	switch in := current(a.published.Load()); {
	case in == nil:
		return nil
	case in.Listing == nil || !bytes.Equal(in.Listing.Encode(), shareable(&in.Integration, listing).Encode()):
		err = a.change(ctx, func(ctx context.Context, tx *store.Workspace) error {
			if in := current(&a.state); in != nil {
				return a.put(ctx, tx, a.redefined(in.Integration, listing), announced)
			}
			return nil
		})
	case announced != 0:
		a.mu.Lock()
		if in := current(&a.state); in != nil {
			a.integrations[in.Name], _ = a.prepare(in.Parts, announced)
			a.publish()
		}
		a.mu.Unlock()
	}
	if err == nil {
		a.noteContact(started.Name, "")
	}
	return err
}

const maxFailure = 2000

// noteContact keeps how a listing went, for `describe`. That is no reason to fail it, or to wait long.
func (a *Admin) noteContact(name, failure string) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_ = a.store.PutContact(ctx, name, logbook.Printable(tool.Abridge(failure, maxFailure)))
}
