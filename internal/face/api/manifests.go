package api

import (
	"strings"

	"github.com/toolwell/toolwell/internal/apitypes"
	"github.com/toolwell/toolwell/internal/format/manifest"
)

func (a *API) manifestRoutes() []route {
	return []route{
		{pattern: "POST " + apitypes.Prefix + "/manifests", handle: a.apply, change: "apply"},
		{pattern: "GET " + apitypes.Prefix + "/manifests/{kind}", handle: a.export},
		{pattern: "GET " + apitypes.Prefix + "/manifests/{kind}/{resource}", handle: a.describeResource},
		{pattern: "DELETE " + apitypes.Prefix + "/manifests/{kind}/{resource}", handle: a.deleteResource, change: "delete"},
	}
}

func (a *API) apply(x exchange) (any, error) {
	var given apitypes.ApplyRequest
	if err := x.decode(&given); err != nil {
		return nil, err
	}
	applied, err := a.Admin.Manifests.Apply(x.Context(), x.caller, given.Files, given.DryRun)
	var changes []string
	for _, each := range applied {
		if each.Action != apitypes.Unchanged {
			changes = append(changes, each.Kind+"/"+each.Name+" "+each.Action)
		}
	}
	x.subject.detail, x.subject.unchanged = strings.Join(changes, ", "), given.DryRun
	return applied, err
}

func (a *API) export(x exchange) (any, error) {
	if x.PathValue("kind") == "all" {
		return a.Admin.Manifests.Export(""), nil
	}
	kind, err := manifest.ParseKind(x.PathValue("kind"))
	if err != nil {
		return nil, err
	}
	return a.Admin.Manifests.Export(kind), nil
}

func (a *API) describeResource(x exchange) (any, error) {
	kind, err := manifest.ParseKind(x.PathValue("kind"))
	if err != nil {
		return nil, err
	}
	return a.Admin.Manifests.Describe(x.Context(), x.caller, kind, x.PathValue("resource"))
}

func (a *API) deleteResource(x exchange) (any, error) {
	kind, err := manifest.ParseKind(x.PathValue("kind"))
	if err != nil {
		return nil, err
	}
	x.subject.detail = string(kind) + "/" + x.PathValue("resource")
	deleted, err := a.Admin.Manifests.Delete(x.Context(), kind, x.PathValue("resource"))
	if err == nil && deleted.Integration != nil {
		x.subject.integration = deleted.Name
		a.Logs.Remove(deleted.Name)
	}
	return apitypes.Applied{Kind: string(deleted.Kind), Name: deleted.Name, Action: "deleted"}, err
}
