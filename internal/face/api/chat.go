package api

import (
	"net/http"

	"github.com/toolwell/toolwell/internal/face/chat"
	"github.com/toolwell/toolwell/internal/rawjson"
	"github.com/toolwell/toolwell/internal/tool"
)

func chatRoutes() []route {
	return []route{
		rawRoute((*API).complete, route{pattern: "POST /v1/chat/completions", role: tool.RoleCallOnly, usesUpstreams: true}),
		rawRoute((*API).models, route{pattern: "GET /v1/models", role: tool.RoleCallOnly}),
		rawRoute((*API).model, route{pattern: "GET /v1/models/{model}", role: tool.RoleCallOnly}),
	}
}

func (a *API) complete(x exchange) error {
	var request rawjson.Object
	if err := x.decode(&request); err != nil {
		return err
	}
	return chat.Complete(x.Context(), x.w, a.Assistant, a.Snippets, *x.caller, request)
}

func (a *API) models(x exchange) error {
	var models []chat.Model
	for _, client := range a.Assistant.LLMClients(x.caller) {
		models = append(models, chat.ModelOf(client))
	}
	reply(x.w, http.StatusOK, map[string]any{"object": "list", "data": models})
	return nil
}

func (a *API) model(x exchange) error {
	client, err := a.Assistant.LLMClient(x.caller, x.PathValue("model"))
	if err != nil {
		return err
	}
	reply(x.w, http.StatusOK, chat.ModelOf(client))
	return nil
}
