package admin

import (
	"cmp"
	"context"
	"iter"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/toolwell/toolwell/internal/format/manifest"
	"github.com/toolwell/toolwell/internal/format/settings"
	"github.com/toolwell/toolwell/internal/guard/policy"
	"github.com/toolwell/toolwell/internal/protocol/llm"
	"github.com/toolwell/toolwell/internal/rawjson"
	"github.com/toolwell/toolwell/internal/search"
	"github.com/toolwell/toolwell/internal/state/catalog"
	"github.com/toolwell/toolwell/internal/store"
	"github.com/toolwell/toolwell/internal/tool"
)

func resourceOf(parts catalog.Parts) manifest.Resource {
	in := manifest.Integration{Integration: parts.Integration}
	policy := manifest.Policy{ReadOnly: parts.ReadOnly, HideNewTools: parts.HideNewTools, Descriptions: map[string]tool.Wording{}}
	for _, name := range slices.Sorted(maps.Keys(parts.Notes)) {
		switch note := parts.Notes[name]; note.Switch {
		case tool.Off:
			policy.Blocked = append(policy.Blocked, name)
		case tool.On:
			policy.Allowed = append(policy.Allowed, name)
		}
		if wording := parts.Notes[name].Wording; wording != nil {
			policy.Descriptions[name] = *wording
		}
	}
	if policy.ReadOnly || policy.HideNewTools || len(policy.Blocked)+len(policy.Allowed)+len(policy.Descriptions) > 0 {
		in.Policy = &policy
	}
	return manifest.OfIntegration(in)
}

// resource finds one by its exact name. The two kinds of integration share theirs.
func (s *state) resource(kind manifest.Kind, name string) (r manifest.Resource, exists bool) {
	r = manifest.Resource{Kind: kind, Name: name}
	switch kind {
	case manifest.KindLLMClient:
		client, known := s.config.LLMClients[name]
		r.LLMClient, exists = &client, known
	case manifest.KindProvider:
		provider, known := s.config.Providers[name]
		r.Provider, exists = &provider, known
	case manifest.KindWorkspace:
		r.Workspace, exists = &manifest.Workspace{Settings: map[string]string{}, Rules: append([]string{}, s.rules...)}, true
		current, defaults := s.config.Settings, settings.Default()
		for i, setting := range current.List() {
			if setting.Value != defaults.List()[i].Value {
				r.Workspace.Settings[setting.Name] = setting.Value
			}
		}
	default:
		if in := s.integrations[name]; in != nil {
			return resourceOf(in.Parts), true
		}
	}
	return r, exists
}

// resources returns those of a kind, by name. An MCPClient is an Integration too.
func (a *Admin) resources(s *state, kind manifest.Kind) (all []manifest.Resource) {
	names := map[manifest.Kind]iter.Seq[string]{
		manifest.KindWorkspace: slices.Values([]string{a.store.Name}),
		manifest.KindProvider:  maps.Keys(s.config.Providers), manifest.KindLLMClient: maps.Keys(s.config.LLMClients),
		manifest.KindMCPClient: maps.Keys(s.integrations), manifest.KindIntegration: maps.Keys(s.integrations),
	}
	for _, name := range slices.Sorted(names[kind]) {
		if r, _ := s.resource(kind, name); r.Kind == kind || kind == manifest.KindIntegration {
			all = append(all, r)
		}
	}
	return all
}

func (a *Admin) findResource(s *state, kind manifest.Kind, name string) (manifest.Resource, error) {
	var names []string
	all := a.resources(s, kind)
	for _, wanted := range []string{name, manifest.SnakeCase(name)} {
		for _, r := range all {
			if names = append(names, r.Name); r.Name == wanted {
				return r, nil
			}
		}
	}
	return manifest.Resource{}, tool.NoSuch(string(kind), name, search.Nearest(name, slices.Values(names[:len(all)]), 3), "`toolwell get all` shows them all")
}

// Export returns the resources of a kind or, with none, all that it takes to make the workspace again.
func (a *Admin) Export(kind manifest.Kind) (documents []manifest.Document) {
	s := a.published.Load()
	for _, each := range manifest.Kinds {
		if each != kind && (kind != "" || each == manifest.KindMCPClient) {
			continue
		}
		for _, r := range a.resources(s, each) {
			if w := r.Workspace; kind != "" || w == nil || len(w.Rules)+len(w.Settings) > 0 {
				documents = append(documents, r.Document())
			}
		}
	}
	return documents
}

// resourceStatus is what `describe` adds to a manifest. Only an integration has more than the first three.
type resourceStatus struct {
	Username string    `json:"username,omitempty"`
	Created  time.Time `json:"created,omitzero"`
	Modified time.Time `json:"modified,omitzero"`

	ID               int       `json:"id,omitzero"`
	ConnectionStatus string    `json:"connectionStatus,omitempty"`
	ProtocolVersion  string    `json:"protocolVersion,omitempty"`
	ServerName       string    `json:"serverName,omitempty"`
	ServerVersion    string    `json:"serverVersion,omitempty"`
	LastConnected    time.Time `json:"lastConnected,omitzero"`
	LastError        string    `json:"lastError,omitempty"`
	Tools            []string  `json:"tools,omitzero"`
}

func timeOf(millis int64) time.Time {
	if millis == 0 {
		return time.Time{}
	}
	return time.UnixMilli(millis).UTC()
}

// Describe returns a resource with its status. It starts nothing.
func (a *Admin) Describe(ctx context.Context, caller *tool.Caller, kind manifest.Kind, name string) (manifest.Document, error) {
	s := a.published.Load()
	r, err := a.findResource(s, kind, name)
	if err != nil {
		return manifest.Document{}, err
	}
	var status resourceStatus
	stamp := tool.Stamp{Added: a.store.Created.UnixMilli()}
	switch {
	case r.LLMClient != nil:
		stamp = r.LLMClient.Stamp
	case r.Provider != nil:
		stamp = r.Provider.Stamp
	case r.Integration != nil:
		stamp = s.integrations[r.Name].Stamp
		status, err = a.connectionOf(ctx, caller, s.integrations[r.Name])
	}
	status.Username, status.Created, status.Modified = stamp.Owner, timeOf(stamp.Added), timeOf(stamp.Modified)
	document := r.Document()
	document.Status = rawjson.Marshal(status)
	return document, err
}

func (a *Admin) connectionOf(ctx context.Context, caller *tool.Caller, in *catalog.Integration) (resourceStatus, error) {
	contact, err := a.store.Contact(ctx, in.Name)
	info := rawjson.Members(in.Offers().ServerInfo)
	status := resourceStatus{
		ID: in.ID, ConnectionStatus: "connected", ProtocolVersion: in.Offers().Protocol, ServerName: info.Text("name"), ServerVersion: info.Text("version"),
		LastConnected: timeOf(contact.Connected), LastError: tool.Abridge(cmp.Or(a.statusOf(caller, in).Error, contact.Failure), maxFailure), Tools: []string{},
	}
	switch {
	case !in.Enabled:
		status.ConnectionStatus = "disconnected"
	case status.LastError != "":
		status.ConnectionStatus = "error"
	case in.Listing == nil:
		status.ConnectionStatus = "unconfigured"
	}
	for _, t := range in.Tools {
		if t.Verdict(policy.AnyAgent()).Exposed {
			status.Tools = append(status.Tools, t.Name)
		}
	}
	return status, explainStore(err)
}

// Delete deletes a resource, unless an LLMClient needs it.
func (a *Admin) Delete(ctx context.Context, kind manifest.Kind, name string) (deleted manifest.Resource, err error) {
	err = a.change(ctx, func(ctx context.Context, tx *store.Workspace) error {
		if deleted, err = a.findResource(&a.state, kind, name); err != nil {
			return err
		}
		switch kind {
		case manifest.KindWorkspace:
			return tool.Errorf(tool.Invalid, "a workspace is deleted by its server's operator, with `toolwell workspace delete`")
		case manifest.KindLLMClient:
			return drop(ctx, tx, kindLLMClient, a.config.LLMClients, deleted.Name)
		case manifest.KindProvider:
			if err := a.checkUnused(deleted.Name, func(c llm.Client) bool { return c.Provider == deleted.Name }); err != nil {
				return err
			}
			return drop(ctx, tx, kindProvider, a.config.Providers, deleted.Name)
		}
		return a.delete(ctx, tx, deleted.Name)
	})
	return deleted, err
}

func (s *state) checkUnused(name string, uses func(llm.Client) bool) error {
	var users []string
	for _, client := range s.config.LLMClients {
		if uses(client) {
			users = append(users, client.Name)
		}
	}
	if slices.Sort(users); users != nil {
		return tool.Errorf(tool.Conflict, "%s is used by the LLMClient %s; take it out of that manifest, or delete that first", name, strings.Join(users, ", "))
	}
	return nil
}
