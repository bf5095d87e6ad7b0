package admin

import (
	"github.com/toolwell/toolwell/internal/guard/egress"
	"github.com/toolwell/toolwell/internal/state/credential"
	"github.com/toolwell/toolwell/internal/tool"
)

// checkTeamLimits returns an error if a team server does not allow an integration, with the manifest field
// at fault.
func (b base) checkTeamLimits(definition tool.Integration) (field string, err error) {
	e := definition.Endpoint
	variables, _ := credential.Named(e)
	switch {
	case !b.workspace.Team:
		return "", nil
	case definition.Type == tool.Stdio || e.Command != "":
		return "spec.type", tool.Errorf(tool.Denied, "a team server runs no commands; run that server elsewhere, and add its URL")
	case e.File != "" && e.Upload == nil:
		return "spec.file", tool.Errorf(tool.Denied, "a team server reads no files; `toolwell add FILE` uploads one, and a manifest can hold it as spec.document")
	case len(variables) > 0:
		return "spec", tool.Errorf(tool.Denied, "a team server reads no variables, such as %s; store the value with `toolwell secret set NAME`, and use --secret NAME", variables[0])
	}
	for _, address := range append([]string{e.URL, e.BaseURL}, e.Origins...) {
		if err := egress.Foresee(address); err != nil {
			return "spec", err
		}
	}
	return "", nil
}

// checkPermitted returns an error unless a caller may connect to an integration's upstream. It runs before
// anything is sent.
func (b base) checkPermitted(caller *tool.Caller, definition tool.Integration) error {
	if _, err := b.checkTeamLimits(definition); err != nil || !b.workspace.Team {
		return err
	}
	_, secrets := credential.Named(definition.Endpoint)
	for _, secret := range secrets {
		if err := checkUse(b.workspace.State(), caller, secret); err != nil {
			return err
		}
	}
	return nil
}
