package gateway

import (
	"context"
	"strings"
	"time"

	"github.com/toolwell/toolwell/internal/apitypes"
	"github.com/toolwell/toolwell/internal/guard/policy"
	"github.com/toolwell/toolwell/internal/protocol/mcpwire"
	"github.com/toolwell/toolwell/internal/rawjson"
	"github.com/toolwell/toolwell/internal/service/finder"
	"github.com/toolwell/toolwell/internal/tool"
)

// Relay passes a request for a prompt, a resource or a completion to the integration that it names.
func (g *Gateway) Relay(ctx context.Context, caller *tool.Caller, request tool.Request) (result tool.Result, err error) {
	named := request.Params
	if request.Method == mcpwire.Complete {
		named = named.Object("ref")
	}
	field := "uri"
	switch {
	case request.Method == mcpwire.GetPrompt, request.Method == mcpwire.Complete && named.Text("type") == "ref/prompt":
		field = "name"
	case request.Method != mcpwire.ReadResource && request.Method != mcpwire.Complete:
		return tool.Result{}, tool.Errorf(tool.Invalid, "%s is not a request that can be relayed", request.Method)
	}
	asked := named.Text(field)
	began := time.Now()
	to, err := g.route(ctx, caller, field, asked)
	if request.Method != mcpwire.Complete { // which comes with each keystroke
		entry := apitypes.AuditEntry{Tool: request.Method, Detail: g.redactor.Text(asked)}
		if to.Integration != nil {
			entry.Integration, entry.Path = to.Integration.Name, to.Integration.Name+"/"+request.Method
		}
		defer func() { g.record(caller, began, entry, request.Params.Get("arguments"), result, err) }()
		if err == nil {
			err = spend(ctx, caller)
		}
	}
	if err != nil {
		return tool.Result{}, err
	}
	if to.Name != asked {
		named = named.With(field, rawjson.String(to.Name))
	}
	if request.Method != mcpwire.Complete {
		request.Params = named
	} else if request.Params = request.Params.With("ref", named.Value()); caller.Only == "" && !to.Integration.Declares("completions") {
		return tool.Result{Object: rawjson.Members(rawjson.Value(`{"completion":{"values":[]}}`))}, nil
	}

	result, err = g.pool.Call(ctx, to.Integration, caller, request, caller.Check)
	if contents := rawjson.Elements(result.Get("contents")); to.Name != asked && contents != nil {
		for i, content := range contents {
			contents[i] = asAsked(to, rawjson.Members(content), asked).Value()
		}
		result.Object = result.With("contents", rawjson.Array(contents...))
	}
	return result, err
}

// Watch subscribes to a resource until ctx ends. The function must not block.
func (g *Gateway) Watch(ctx context.Context, caller *tool.Caller, uri string, updated func(params rawjson.Object)) error {
	to, err := g.route(ctx, caller, "uri", uri)
	if err != nil {
		return err
	}
	if !to.Integration.Declares("resources.subscribe") {
		return tool.Errorf(tool.Invalid, "%s does not offer subscriptions to its resources", to.Integration.Name)
	}
	return g.pool.Watch(ctx, to.Integration, caller, to.Name, func(params rawjson.Object) { updated(asAsked(to, params, uri)) })
}

// asAsked qualifies the "uri" of an object if the caller's own was qualified.
func asAsked(r finder.Route, object rawjson.Object, asked string) rawjson.Object {
	if prefix := strings.TrimSuffix(asked, r.Name); prefix != "" {
		return object.With("uri", rawjson.String(prefix+object.Text("uri")))
	}
	return object
}

// route finds a prompt if field is "name", and a resource if it is "uri".
func (g *Gateway) route(ctx context.Context, caller *tool.Caller, field, name string) (finder.Route, error) {
	to, err := g.Finder.Locate(ctx, caller, field, name)
	if err == nil && field == "uri" && !to.Integration.AllowsResource(to.Name) {
		err = policy.Verdict{Reason: "it is not allowed by its manifest's allowedResources"}.Refusal(tool.Abridge(name, 200))
	}
	return to, err
}
