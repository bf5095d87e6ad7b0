package gateway

import (
	"context"
	"time"

	"github.com/toolwell/toolwell/internal/apitypes"
	"github.com/toolwell/toolwell/internal/payload/shape"
	"github.com/toolwell/toolwell/internal/protocol/mcpwire"
	"github.com/toolwell/toolwell/internal/rawjson"
	"github.com/toolwell/toolwell/internal/service/outputs"
	"github.com/toolwell/toolwell/internal/state/audit"
	"github.com/toolwell/toolwell/internal/state/catalog"
	"github.com/toolwell/toolwell/internal/tool"
)

// Call is a call of a tool.
type Call struct {
	// Tool is a path or "<integration>/<tool>"; for a caller limited to one integration, the
	// upstream's own name.
	Tool string
	// Params is the params of "tools/call". Its name is not read.
	Params rawjson.Object
	Agent  tool.Agent
	// Shape, if set, cuts the result down.
	Shape *shape.Spec
	// Whole exempts the result from the output limit.
	Whole bool
}

// Arguments makes the params of a call that has nothing but arguments.
func Arguments(arguments rawjson.Value) rawjson.Object {
	if arguments == nil || arguments.Kind() == 'n' {
		arguments = rawjson.EmptyObject
	}
	return rawjson.Object{{Name: "arguments", Value: arguments}}
}

// Call runs a tool. A tool that says it failed gives a result, not an error.
func (g *Gateway) Call(ctx context.Context, caller *tool.Caller, call Call) (tool.Outcome, error) {
	began := time.Now()
	result, err := g.invoke(ctx, caller, &call)
	g.record(caller, began, g.entryFor(caller, call.Tool), call.Params.Get("arguments"), result, err)
	if err != nil || result.NeedsInput() {
		return tool.Outcome{Result: result}, err
	}
	return g.Outputs.Deliver(ctx, caller, outputs.Delivery{Shape: call.Shape, Whole: call.Whole}, result), nil
}

// invoke returns a tool's whole result.
func (g *Gateway) invoke(ctx context.Context, caller *tool.Caller, call *Call) (tool.Result, error) {
	arguments := call.Params.Get("arguments")
	if kind := arguments.Kind(); arguments != nil && kind != '{' && kind != 'n' {
		failure := tool.Errorf(tool.Invalid, "the arguments of %s must be a JSON object", call.Tool)
		failure.RPC = mcpwire.NewError(mcpwire.CodeInvalidParams, failure.Message, nil)
		return tool.Result{}, failure
	}
	if builtin := outputs.FindBuiltin(caller, call.Tool); builtin != nil {
		result, err := g.Outputs.Run(ctx, caller, builtin, arguments, call.Whole)
		call.Whole = call.Whole || builtin.KeepsToLimit()
		return result, err
	}
	t, err := g.admit(ctx, caller, *call)
	if err == nil {
		err = spend(ctx, caller)
	}
	if err != nil {
		return tool.Result{}, err
	}
	result, err := g.pool.Call(ctx, t.Integration, caller, tool.Request{
		Method: mcpwire.CallTool,
		Params: call.Params.With("name", rawjson.Members(t.Entry).Get("name")),
		Tool:   &t.Tool,
		Agent:  call.Agent,
	}, caller.Check)
	if err == nil && !result.NeedsInput() {
		g.observer.See(t.Path, arguments, result)
	}
	return result, err
}

// admit finds the tool of a call, or says why the call must not be sent.
func (g *Gateway) admit(ctx context.Context, caller *tool.Caller, call Call) (*catalog.Tool, error) {
	t, err := g.Finder.Resolve(ctx, caller, call.Tool)
	if err != nil {
		return nil, err
	}
	// A server is listed as it starts. Where the verdict rests on what a tool declares, that comes first.
	if in := t.Integration; !in.Type.IsAPI() && (in.HideNewTools || in.ReadOnly || caller.ReadOnly) {
		if err := g.pool.Start(ctx, in, caller, call.Agent); err != nil {
			return nil, err
		}
		g.pool.CatchUp(ctx, in, caller)
		if t, err = g.Finder.Resolve(ctx, caller, call.Tool); err != nil {
			return nil, err
		}
	}
	if caller.Only != "" {
		return t, nil // the server gives its own answer to wrong arguments
	}
	return t, g.checkArguments(t, call.Params.Get("arguments"))
}

// Check says why a call would not be sent, as far as the catalog knows. Nil arguments are not checked.
func (g *Gateway) Check(ctx context.Context, caller *tool.Caller, ref string, arguments rawjson.Value) error {
	if outputs.FindBuiltin(caller, ref) != nil {
		return nil
	}
	t, err := g.Finder.Resolve(ctx, caller, ref)
	if audit.OutcomeOf(err) == apitypes.OutcomeDenied {
		g.record(caller, time.Now(), g.entryFor(caller, ref), arguments, tool.Result{}, err)
	}
	if err != nil || arguments == nil {
		return err
	}
	return g.checkArguments(t, arguments)
}

func (g *Gateway) checkArguments(t *catalog.Tool, arguments rawjson.Value) error {
	if err := t.Schema().Check(Arguments(arguments).Get("arguments")); err != nil {
		return tool.Errorf(tool.Invalid, "%s was not called: %v\n%s", t.Path, err, g.Finder.Signature(t))
	}
	return nil
}
