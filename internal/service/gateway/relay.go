package gateway

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/toolwell/toolwell/internal/apitypes"
	"github.com/toolwell/toolwell/internal/guard/policy"
	"github.com/toolwell/toolwell/internal/protocol/mcpwire"
	"github.com/toolwell/toolwell/internal/rawjson"
	"github.com/toolwell/toolwell/internal/search"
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
		if to.in != nil {
			entry.Integration, entry.Path = to.in.Name, to.in.Name+"/"+request.Method
		}
		defer func() { g.record(caller, began, entry, request.Params.Get("arguments"), result, err) }()
		if err == nil {
			err = spend(ctx, caller)
		}
	}
	if err != nil {
		return tool.Result{}, err
	}
	if to.name != asked {
		named = named.With(field, rawjson.String(to.name))
	}
	if request.Method != mcpwire.Complete {
		request.Params = named
	} else if request.Params = request.Params.With("ref", named.Value()); caller.Only == "" && !to.in.Declares("completions") {
		return tool.Result{Object: rawjson.Members(rawjson.Value(`{"completion":{"values":[]}}`))}, nil
	}

	result, err = g.pool.Call(ctx, to.in, caller, request, caller.Check)
	if contents := rawjson.Elements(result.Get("contents")); to.name != asked && contents != nil {
		for i, content := range contents {
			contents[i] = to.asAsked(rawjson.Members(content), asked).Value()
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
	if !to.in.Declares("resources.subscribe") {
		return tool.Errorf(tool.Invalid, "%s does not offer subscriptions to its resources", to.in.Name)
	}
	return g.pool.Watch(ctx, to.in, caller, to.name, func(params rawjson.Object) { updated(to.asAsked(params, uri)) })
}

// asAsked qualifies the "uri" of an object if the caller's own was qualified.
func (r route) asAsked(object rawjson.Object, asked string) rawjson.Object {
	if prefix := strings.TrimSuffix(asked, r.name); prefix != "" {
		return object.With("uri", rawjson.String(prefix+object.Text("uri")))
	}
	return object
}

// route finds a prompt if field is "name", and a resource if it is "uri".
func (g *Gateway) route(ctx context.Context, caller *tool.Caller, field, name string) (route, error) {
	to, err := g.locate(ctx, caller, field, name)
	if err == nil && field == "uri" && !to.in.AllowsResource(to.name) {
		err = policy.Verdict{Reason: "it is not allowed by its manifest's allowedResources"}.Refusal(tool.Abridge(name, 200))
	}
	return to, err
}

func (g *Gateway) locate(ctx context.Context, caller *tool.Caller, field, name string) (route, error) {
	if caller.Only != "" {
		in, err := g.listed(ctx, caller, caller.Only)
		return route{in, name}, err
	}
	d := newDirectory(visible(g.live.Load(), caller))
	if field == "name" {
		if to, ok := d.prompts.routes[name]; ok {
			return to, nil
		}
		return route{}, tool.NoSuch("prompt", name, search.Nearest(name, slices.Values(slices.Sorted(maps.Keys(d.prompts.routes))), 3), "list the prompts")
	}
	if to, ok := d.resource(name); ok {
		return to, nil
	}
	failure := tool.Errorf(tool.NotFound, "unknown resource %.200q; list the resources, or name its integration as %sINTEGRATION/URI", name, qualifier)
	failure.RPC = mcpwire.NewError(mcpwire.CodeResourceNotFound, failure.Message, rawjson.Object{{Name: "uri", Value: rawjson.String(name)}}.Value())
	return route{}, failure
}
