package api

import (
	"context"
	"errors"
	"strings"
	"sync"

	"github.com/toolwell/toolwell/internal/apitypes"
	"github.com/toolwell/toolwell/internal/rawjson"
	"github.com/toolwell/toolwell/internal/tool"
)

func (a *API) integrationRoutes() []route {
	return []route{
		{pattern: "GET " + apitypes.Prefix + "/integrations", handle: a.integrations, access: members},
		{pattern: "POST " + apitypes.Prefix + "/integrations", handle: a.add, change: "add"},
		{pattern: "POST " + apitypes.Prefix + "/match", handle: a.match, access: members},
		{pattern: "GET " + apitypes.Prefix + "/integrations/{name}", handle: a.integration, access: members},
		{pattern: "PATCH " + apitypes.Prefix + "/integrations/{name}", handle: a.changeIntegration, change: "configure"},
		{pattern: "DELETE " + apitypes.Prefix + "/integrations/{name}", handle: a.remove, change: "remove"},
		{pattern: "POST " + apitypes.Prefix + "/integrations/{name}/sync", handle: a.sync, change: "sync"},
	}
}

func (a *API) integrations(x exchange) (any, error) { return a.Admin.Integrations.List(x.caller), nil }

func (a *API) integration(x exchange) (any, error) {
	return a.Admin.Integrations.Status(x.caller, x.PathValue("name"))
}

func (a *API) add(x exchange) (any, error) {
	definition := tool.NewIntegration()
	if err := x.decode(&definition); err != nil {
		return nil, err
	}
	emit := func(event apitypes.AddEvent) {
		x.writeLine(rawjson.Marshal(event))
		x.flush()
	}
	following, stop := context.WithCancel(x.Context())
	defer stop()
	var relaying sync.WaitGroup
	var name string
	status, err := a.Admin.Integrations.Add(x.Context(), x.caller, definition, func(chosen string) {
		name, x.subject.integration = chosen, chosen
		x.w.Header().Set("Content-Type", "application/x-ndjson")
		emit(apitypes.AddEvent{Name: name})
		_, lines := a.Logs.Tail(following, name, 0)
		relaying.Go(func() {
			for line := range lines {
				emit(apitypes.AddEvent{Log: line})
			}
		})
	})
	stop()
	relaying.Wait()
	switch {
	case name == "":
		return nil, err
	case err != nil:
		x.subject.failure = err
		a.Logs.Remove(name)
		emit(apitypes.AddEvent{Failure: failureOf(err)})
	default:
		emit(apitypes.AddEvent{Integration: &status})
	}
	return nil, nil
}

func (a *API) changeIntegration(x exchange) (any, error) {
	var change apitypes.IntegrationChange
	if err := x.decode(&change); err != nil {
		return nil, err
	}
	x.subject.detail = string(rawjson.Marshal(change))
	return a.Admin.Integrations.Configure(x.Context(), x.caller, x.PathValue("name"), change)
}

func (a *API) remove(x exchange) (any, error) {
	if err := a.Admin.Integrations.Remove(x.Context(), x.PathValue("name")); err != nil {
		return nil, err
	}
	a.Logs.Remove(x.PathValue("name"))
	return struct{}{}, nil
}

func (a *API) sync(x exchange) (any, error) {
	origins := x.URL.Query()["allow-origin"]
	status, err := a.Admin.Integrations.Sync(x.Context(), x.caller, x.PathValue("name"), origins...)
	if len(origins) > 0 && err == nil {
		x.subject.detail = "origins: " + strings.Join(status.Origins, ", ")
	}
	if status.Error != "" {
		x.subject.failure = errors.New(status.Error)
	}
	return status, err
}

func (a *API) match(x exchange) (any, error) {
	var asked apitypes.MatchRequest
	if err := x.decode(&asked); err != nil {
		return nil, err
	} else if len(asked.Integrations) > maxMatched {
		return nil, tool.Errorf(tool.Invalid, "at most %d servers are matched at once", maxMatched)
	}
	return a.Admin.Integrations.Match(x.caller, asked.Integrations), nil
}

const maxMatched = 1000
