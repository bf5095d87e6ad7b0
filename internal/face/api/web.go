package api

import (
	"github.com/toolwell/toolwell/internal/face/web"
)

func webRoutes() []route {
	return []route{
		rawRoute((*API).webFile, route{pattern: "GET /{$}", role: anyone}),
		rawRoute((*API).webFile, route{pattern: "GET /assets/{file}", role: anyone}),
	}
}

func (*API) webFile(x exchange) error {
	web.Serve(x.w, x.Request, x.PathValue("file"))
	return nil
}
