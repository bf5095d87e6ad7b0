package api

import (
	"github.com/toolwell/toolwell/internal/apitypes"
	"github.com/toolwell/toolwell/internal/face/script"
)

func (a *API) scriptRoutes() []route {
	return []route{{pattern: "POST " + apitypes.Prefix + "/script", handle: prepaid(a.script), access: agents, usesUpstreams: true}}
}

func (a *API) script(x exchange) (any, error) {
	var given apitypes.Script
	if err := x.decode(&given); err != nil {
		return nil, err
	}
	return script.Run(x.Context(), a.Gateway, x.caller, given)
}
