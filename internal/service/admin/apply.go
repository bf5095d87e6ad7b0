package admin

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/toolwell/toolwell/internal/apitypes"
	"github.com/toolwell/toolwell/internal/format/config"
	"github.com/toolwell/toolwell/internal/format/manifest"
	"github.com/toolwell/toolwell/internal/guard/egress"
	"github.com/toolwell/toolwell/internal/protocol/llm"
	"github.com/toolwell/toolwell/internal/rawjson"
	"github.com/toolwell/toolwell/internal/state/catalog"
	"github.com/toolwell/toolwell/internal/state/credential"
	"github.com/toolwell/toolwell/internal/state/workspace"
	"github.com/toolwell/toolwell/internal/tool"
)

var errDryRun = tool.Errorf(tool.Conflict, "it was a dry run")

// Apply makes the resources of some manifests what those say: all of them or none. It then lists
// their integrations; one that is slow goes on in the background.
func (a *Manifests) Apply(ctx context.Context, caller *tool.Caller, files []manifest.File, dryRun bool) (applied []apitypes.Applied, err error) {
	resources, faults := manifest.Parse(files)
	err = a.change(ctx, func(tx *workspace.Tx) error {
		p := applier{base: a.base, tx: tx, caller: caller, resources: resources}
		for _, r := range resources {
			action, err := p.apply(r)
			if err != nil {
				return err
			}
			applied = append(applied, apitypes.Applied{Kind: string(r.Kind), Name: r.Name, Action: action})
		}
		if err := faults.Err(); err != nil || !dryRun {
			return err
		}
		return errDryRun
	})
	if errors.Is(err, errDryRun) {
		return applied, nil
	} else if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(resources, func(r manifest.Resource) bool { return r.LLMClient != nil && r.LLMClient.Provider == llm.OpenAI }) {
		a.pool.RememberOpenAI(caller)
	}
	a.integrations.listApplied(ctx, caller, applied)
	return applied, nil
}

// applier is one apply. A fault in a manifest is noted on its resource; a returned error is the store's.
type applier struct {
	base
	tx        *workspace.Tx
	caller    *tool.Caller
	resources []manifest.Resource
}

func (p applier) apply(r manifest.Resource) (action string, err error) {
	switch {
	case r.Integration != nil:
		return p.applyIntegration(r)
	case r.Provider != nil:
		return p.applyProvider(r)
	case r.LLMClient != nil:
		return p.applyLLMClient(r)
	}
	return p.applyWorkspace(r)
}

// actionFor compares a resource with the one that it replaces, as both are written.
func (p applier) actionFor(r manifest.Resource) string {
	old, exists := resourceNamed(&p.tx.State, r.Kind, r.Name)
	switch {
	case !exists:
		return apitypes.Created
	case bytes.Equal(rawjson.Marshal(old.Document()), rawjson.Marshal(r.Document())):
		return apitypes.Unchanged
	}
	return apitypes.Configured
}

func (p applier) stamp(old tool.Stamp) tool.Stamp {
	return tool.Stamp{Owner: p.caller.Name, Added: cmp.Or(old.Added, workspace.Now().UnixMilli()), Modified: workspace.Now().UnixMilli()}
}

func (p applier) applyIntegration(r manifest.Resource) (string, error) {
	in, old := r.Integration, p.tx.Integrations[r.Name]
	p.inherit(&in.Integration, old)
	moved := old == nil || old.Fingerprint != in.Endpoint.Fingerprint() || old.Type != in.Type
	if field, err := p.checkHosted(in.Integration); err != nil {
		r.Fail(field, "%v", err)
	} else if err := check(in.Integration); err != nil && r.Sound() {
		r.Fail("spec", "%v", err)
	}
	_, secrets := credential.Named(in.Endpoint)
	for _, secret := range secrets {
		if err := checkUse(&p.tx.State, p.caller, secret); err != nil && moved {
			r.Fail(cmp.Or(in.Fields[secret], "spec"), "%v", err)
		}
	}
	if !r.Sound() {
		return "", nil
	}

	var listing *tool.Listing
	if !moved {
		listing = old.Listing
	}
	parts := p.tx.Redefined(in.Integration, listing)
	if in.Policy != nil {
		setPolicy(&parts, *in.Policy)
	} else if old != nil {
		parts.ReadOnly, parts.HideNewTools = old.ReadOnly, old.HideNewTools
	}
	action := p.actionFor(resourceOf(parts))
	if moved && action == apitypes.Unchanged { // only a credential differs
		action = apitypes.Configured
	} else if action == apitypes.Unchanged {
		return action, nil
	}
	owner := parts.Owner
	parts.Stamp = p.stamp(parts.Stamp)
	if !moved {
		parts.Owner = owner
	} else if old != nil && p.workspace.Team && owner != p.caller.Name { // or the new owner could send the old token anywhere
		if err := p.tx.DeleteSignIns(r.Name); err != nil {
			return "", err
		}
	}
	return action, p.tx.PutIntegration(parts)
}

// inherit fills in what a manifest does not hold: the PATH of a command, the origins that were pinned,
// and the credentials that an export left out.
func (p applier) inherit(definition *tool.Integration, old *catalog.Integration) {
	e := &definition.Endpoint
	if e.Command != "" {
		e.Path = p.caller.Env["PATH"]
	}
	if old == nil {
		return
	}
	if e.Command == old.Endpoint.Command {
		e.Path = old.Endpoint.Path
	}
	_, concealed := manifest.Conceal(old.Name, old.Endpoint)
	revealed := credential.Rewrite(*e, func(text string) string {
		for name, value := range concealed {
			if _, stored := p.tx.Grants[name]; !stored {
				text = strings.ReplaceAll(text, config.Secret(name), value)
			}
		}
		return text
	})
	if revealed.Origins == nil && revealed.URL == old.Endpoint.URL && revealed.File == old.Endpoint.File && revealed.BaseURL == old.Endpoint.BaseURL {
		revealed.Origins, e.Origins = old.Endpoint.Origins, old.Endpoint.Origins
	}
	if p.caller.IsOperator() || p.caller.Name == old.Owner || revealed.Fingerprint() == old.Fingerprint {
		*e = revealed
	}
}

func setPolicy(parts *catalog.Parts, policy manifest.Policy) {
	notes := tool.Notes{}
	maps.Copy(notes, parts.Notes)
	parts.ReadOnly, parts.HideNewTools, parts.Notes = policy.ReadOnly, policy.HideNewTools, notes
	for _, name := range slices.Concat(slices.Collect(maps.Keys(parts.Notes)), slices.Collect(maps.Keys(policy.Descriptions)), policy.Allowed, policy.Blocked) {
		parts.Notes.Edit(name, func(note *tool.Note) {
			note.Switch = ""
			if slices.Contains(policy.Blocked, name) {
				note.Switch = tool.Off
			} else if slices.Contains(policy.Allowed, name) {
				note.Switch = tool.On
			}
			if wording, given := policy.Descriptions[name]; given {
				note.Wording = &wording
			} else if policy.Descriptions != nil {
				note.Wording = nil
			}
		})
	}
}

func (p applier) applyProvider(r manifest.Resource) (string, error) {
	provider, action := *r.Provider, p.actionFor(r)
	if action == apitypes.Unchanged {
		return action, nil
	}
	if err := egress.Foresee(provider.URL); err != nil {
		r.Fail("spec.baseUrl", "%v", err)
	}
	if provider.Secret == "" && p.workspace.Team {
		r.Fail("spec.secret", "is required on a team server: give the name of a stored secret")
	} else if err := checkUse(&p.tx.State, p.caller, provider.Secret); err != nil && provider.Secret != "" {
		r.Fail("spec.secret", "%v", err)
	}
	provider.Stamp = p.stamp(p.tx.Providers[r.Name].Stamp)
	return action, p.tx.PutProvider(r.Name, provider)
}

func (p applier) applyLLMClient(r manifest.Resource) (string, error) {
	client := r.LLMClient
	var names []string
	for i, name := range client.Integrations {
		if !p.willExist(name) {
			name = manifest.SnakeCase(name)
		}
		if !p.willExist(name) {
			r.Fail(fmt.Sprintf("spec.mcpClients[%d]", i), "there is no MCPClient or integration named %.80q; apply its manifest first, or with this one", client.Integrations[i])
		} else if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	client.Integrations = names
	action := p.actionFor(r)
	switch provider, known := p.tx.Providers[client.Provider]; {
	case action == apitypes.Unchanged:
		return action, nil
	case !known && (client.Provider != llm.OpenAI || p.workspace.Team):
		r.Fail(r.PromptField("provider"), "there is no Provider named %.80q; apply one, with a baseUrl and a secret", client.Provider)
	case known && p.workspace.Team && checkUse(&p.tx.State, p.caller, provider.Secret) != nil:
		r.Fail(r.PromptField("provider"), "%v", checkUse(&p.tx.State, p.caller, provider.Secret))
	}
	client.Stamp = p.stamp(p.tx.LLMClients[r.Name].Stamp)
	return action, p.tx.PutLLMClient(r.Name, *client)
}

// willExist counts an integration whose own manifest has faults, so that those are not named twice.
func (p applier) willExist(name string) bool {
	return p.tx.Integrations[name] != nil || slices.ContainsFunc(p.resources, func(r manifest.Resource) bool { return r.Integration != nil && r.Name == name })
}

// applyWorkspace applies to the workspace at hand, whatever name the manifest has.
func (p applier) applyWorkspace(r manifest.Resource) (string, error) {
	if len(r.Workspace.Rules) > maxRules {
		r.Fail("spec.rules", "may have at most %d", maxRules)
	}
	if !r.Sound() {
		return "", nil
	}
	settings, err := p.settingsWith(&p.tx.State, p.caller, r.Workspace.Settings)
	if err != nil {
		r.Fail("spec.settings", "%v", err)
	}
	rules := p.tx.Rules
	if r.Workspace.Rules != nil {
		rules = r.Workspace.Rules
	}
	if settings == p.tx.Settings && slices.Equal(rules, p.tx.Rules) {
		return apitypes.Unchanged, nil
	}
	return apitypes.Configured, errors.Join(p.tx.PutSettings(settings), p.tx.PutPolicy(rules, nil))
}
