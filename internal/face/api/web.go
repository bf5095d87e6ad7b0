package api

import (
	"github.com/toolwell/toolwell/internal/apitypes"
	"github.com/toolwell/toolwell/internal/face/web"
)

func (a *API) webRoutes() []route {
	return []route{
		{pattern: "GET /{$}", handle: webFile, access: anyone},
		{pattern: "GET /assets/{file}", handle: webFile, access: anyone},
		{pattern: "POST " + apitypes.Prefix + "/detect", handle: a.detect},
		{pattern: "GET " + apitypes.Prefix + "/connect", handle: a.connect, access: members},
		{pattern: "POST " + apitypes.Prefix + "/playground", handle: prepaid(a.playground), access: agents},
	}
}

func webFile(x exchange) (any, error) {
	web.Serve(x.w, x.Request, x.PathValue("file"))
	return nil, nil
}

func (a *API) detect(x exchange) (any, error) {
	var pasted struct {
		Text string `json:"text"`
	}
	if err := x.decode(&pasted); err != nil {
		return nil, err
	}
	return a.Admin.Integrations.ReadPasted(pasted.Text), nil
}
