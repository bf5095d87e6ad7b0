// Package gateway is the one way to a tool. Every face finds and calls through it, so that policy
// and limits hold for all of them alike.
package gateway

import (
	"context"
	"sync"
	"time"

	"github.com/toolwell/toolwell/internal/apitypes"
	"github.com/toolwell/toolwell/internal/format/settings"
	"github.com/toolwell/toolwell/internal/guard/redact"
	"github.com/toolwell/toolwell/internal/payload/shape"
	"github.com/toolwell/toolwell/internal/protocol/mcpwire"
	"github.com/toolwell/toolwell/internal/rawjson"
	"github.com/toolwell/toolwell/internal/state/audit"
	"github.com/toolwell/toolwell/internal/state/catalog"
	"github.com/toolwell/toolwell/internal/state/workspace"
	"github.com/toolwell/toolwell/internal/store"
	"github.com/toolwell/toolwell/internal/tool"
	"github.com/toolwell/toolwell/internal/upstream/pool"
)

// Gateway serves one workspace.
type Gateway struct {
	live     *catalog.Live
	pool     *pool.Pool
	store    *store.Workspace
	audit    *audit.Log
	redactor *redact.Redactor

	observer observer
	embedder embedder

	mu       sync.Mutex
	listings map[string]*firstListing
	slots    chan struct{}
}

// Open returns the gateway of a workspace. Its work in the background ends with ctx.
func Open(ctx context.Context, w *workspace.Workspace, store *store.Workspace, pool *pool.Pool, log *audit.Log) (*Gateway, error) {
	g := &Gateway{live: w.Live, redactor: w.Redactor, pool: pool, store: store, audit: log, listings: map[string]*firstListing{}, slots: make(chan struct{}, listingsAtOnce)}
	g.embedder.open(ctx, g.store)
	return g, g.observer.open(ctx, g.live, g.store)
}

// Close returns once all that it has learnt is stored.
func (g *Gateway) Close() { g.observer.flush() }

// Settings returns the workspace's settings as they apply to a caller.
func (g *Gateway) Settings(caller *tool.Caller) settings.Settings {
	settings := g.live.Load().Settings
	if caller.OutputLimit != nil {
		settings.OutputLimit = *caller.OutputLimit
	}
	return settings
}

// Changed is closed at the workspace's next change.
func (g *Gateway) Changed() <-chan struct{} { return g.live.Load().Replaced() }

// RootsChanged passes on that an agent's roots have changed.
func (g *Gateway) RootsChanged(caller *tool.Caller) { g.pool.RootsChanged(caller) }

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
	return g.deliver(ctx, caller, call, result), nil
}

// invoke returns a tool's whole result.
func (g *Gateway) invoke(ctx context.Context, caller *tool.Caller, call *Call) (tool.Result, error) {
	arguments := call.Params.Get("arguments")
	if kind := arguments.Kind(); arguments != nil && kind != '{' && kind != 'n' {
		failure := tool.Errorf(tool.Invalid, "the arguments of %s must be a JSON object", call.Tool)
		failure.RPC = mcpwire.NewError(mcpwire.CodeInvalidParams, failure.Message, nil)
		return tool.Result{}, failure
	}
	if builtin := findBuiltin(caller, call.Tool); builtin != nil {
		return g.callBuiltin(ctx, caller, builtin, call)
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
		g.observer.see(t.Path, arguments, result)
	}
	return result, err
}

// admit finds the tool of a call, or says why the call must not be sent.
func (g *Gateway) admit(ctx context.Context, caller *tool.Caller, call Call) (*catalog.Tool, error) {
	t, err := g.resolve(ctx, caller, call.Tool)
	if err != nil {
		return nil, err
	}
	// A server is listed as it starts. Where the verdict rests on what a tool declares, that comes first.
	if in := t.Integration; !in.Type.IsAPI() && (in.HideNewTools || in.ReadOnly || caller.ReadOnly) {
		if err := g.pool.Start(ctx, in, caller, call.Agent); err != nil {
			return nil, err
		}
		g.pool.CatchUp(ctx, in, caller)
		if t, err = g.resolve(ctx, caller, call.Tool); err != nil {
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
	if findBuiltin(caller, ref) != nil {
		return nil
	}
	t, err := g.resolve(ctx, caller, ref)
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
		return tool.Errorf(tool.Invalid, "%s was not called: %v\n%s", t.Path, err, g.signatureOf(t))
	}
	return nil
}

// InputSchema returns the schema of an exposed tool, or nil. It starts nothing.
func (g *Gateway) InputSchema(caller *tool.Caller, ref string) rawjson.Value {
	if t := g.live.Load().Tool(qualify(caller, ref)); t != nil && exposed(caller, t) {
		return t.InputSchema()
	}
	return nil
}
