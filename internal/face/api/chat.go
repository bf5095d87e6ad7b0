package api

import (
	"github.com/toolwell/toolwell/internal/apitypes"
	"github.com/toolwell/toolwell/internal/face/chat"
	"github.com/toolwell/toolwell/internal/rawjson"
)

func (a *API) chatRoutes() []route {
	return []route{
		{pattern: "POST " + apitypes.ChatPrefix + "chat/completions", handle: a.complete, access: agents, usesUpstreams: true},
		{pattern: "GET " + apitypes.ChatPrefix + "models", handle: a.models, access: agents},
		{pattern: "GET " + apitypes.ChatPrefix + "models/{model}", handle: a.model, access: agents},
	}
}

func (a *API) complete(x exchange) (any, error) {
	var request rawjson.Object
	if err := x.decode(&request); err != nil {
		return nil, err
	}
	return nil, chat.Complete(x.Context(), x.w, a.Assistant, a.Snippets, *x.caller, request)
}

func (a *API) models(x exchange) (any, error) {
	var models []chat.Model
	for _, client := range a.Assistant.LLMClients(x.caller) {
		models = append(models, chat.ModelOf(client))
	}
	return map[string]any{"object": "list", "data": models}, nil
}

func (a *API) model(x exchange) (any, error) {
	client, err := a.Assistant.LLMClient(x.caller, x.PathValue("model"))
	return chat.ModelOf(client), err
}
