package api

import (
	"github.com/toolwell/toolwell/internal/apitypes"
	"github.com/toolwell/toolwell/internal/format/agentconfig"
	"github.com/toolwell/toolwell/internal/tool"
)

func (a *API) connect(x exchange) (any, error) {
	query := x.URL.Query()
	to, err := agentconfig.ThisProgram()
	if x.host.Team != nil { // the user's own program and token are not known here
		to = agentconfig.Target{Command: "toolwell", Token: agentconfig.YourToken, Env: map[string]string{"TOOLWELL_URL": x.host.URL, "TOOLWELL_TOKEN": agentconfig.YourToken}}
	} else {
		to.Token = a.Identity.OwnToken(tool.RoleCallOnly)
	}
	if err == nil && query.Has("mode") {
		to.Mode, err = tool.ParseMode(query.Get("mode"))
	}
	if err != nil {
		return nil, err
	}
	to.Endpoint, to.ReadOnly = x.host.URL+"/mcp", query.Get("read-only") == "true"
	all := apitypes.Connections{Token: to.Token}
	for _, client := range agentconfig.Clients() {
		all.Clients = append(all.Clients, client.Connection(to))
	}
	return all, nil
}
