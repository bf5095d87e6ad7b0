package gateway

import (
	"context"
	"time"

	"github.com/toolwell/toolwell/internal/payload/shape"
	"github.com/toolwell/toolwell/internal/protocol/mcpwire"
	"github.com/toolwell/toolwell/internal/rawjson"
	"github.com/toolwell/toolwell/internal/service/outputs"
	"github.com/toolwell/toolwell/internal/state/audit"
	"github.com/toolwell/toolwell/internal/system/panics"
	"github.com/toolwell/toolwell/internal/tool"
)

// Call is a call of a tool, as a face asks for it.
type Call struct {
	// Tool is a path or "<integration>/<tool>"; for a caller limited to one integration, the
	// upstream's own name.
	Tool string
	// Params is the params of "tools/call". Tool takes the place of its name.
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
func (g *Gateway) Call(ctx context.Context, caller *tool.Caller, call Call) (_ tool.Outcome, err error) {
	defer panics.Recover(&err)
	inv, result, err := g.run(ctx, caller, mcpwire.CallTool, call)
	if err != nil || result.NeedsInput() {
		return tool.Outcome{Result: result}, err
	}
	delivery := outputs.Delivery{Shape: call.Shape, Whole: call.Whole || inv.builtin != nil && inv.builtin.KeepsToLimit()}
	return g.Outputs.Deliver(ctx, caller, delivery, result), nil
}

// run takes a request through the five stages. It is the only way to a tool, a prompt or a resource.
// However the request ends, even in a panic, it is finished.
func (g *Gateway) run(ctx context.Context, caller *tool.Caller, method string, call Call) (inv invocation, result tool.Result, err error) {
	entry := g.audit.Begin(caller, time.Now())
	inv = invocation{caller: caller, method: method, asked: call.Tool}
	defer func() { g.finish(&entry, &inv, result, err) }()
	defer panics.Recover(&err)

	if inv, err = g.prepare(ctx, caller, method, call); err != nil {
		return inv, result, err
	}
	if err = g.decide(ctx, &inv); err != nil {
		return inv, result, err
	}
	if err = g.record(&entry, &inv); err != nil {
		return inv, result, err
	}
	result, err = g.send(ctx, &inv)
	return inv, result, err
}

// decide says why an invocation must not be sent: its principal, policy, its arguments, or its token's limits.
func (g *Gateway) decide(ctx context.Context, inv *invocation) error {
	if err := inv.permittedBy(inv.integration); err != nil {
		return err
	}
	if inv.tool != nil && inv.caller.Only == "" { // a transparent endpoint leaves wrong arguments to its server
		if err := g.checkArguments(inv.tool, inv.arguments()); err != nil {
			return err
		}
	}
	if inv.builtin != nil || !inv.counts() {
		return nil
	}
	return spend(ctx, inv.caller)
}

// record puts a call that may write in the journal, so that a crash leaves it as "may have run".
func (g *Gateway) record(entry *audit.Pending, inv *invocation) error {
	if inv.tool == nil || inv.tool.Access == tool.Read {
		return nil
	}
	if err := entry.Journal(g.entryOf(inv)); err != nil {
		failure := tool.Errorf(tool.Unavailable, "%s was not called, since it could not be put on record first (%v); make room in Toolwell's home, or let it be written to", inv.tool.Path, err)
		failure.NotRun = true
		return failure
	}
	return nil
}

// send passes on the params that were decided on. A server can take a while to start, and is listed anew
// as it does, so the principal and policy are asked once more just before the request leaves.
func (g *Gateway) send(ctx context.Context, inv *invocation) (tool.Result, error) {
	switch {
	case inv.builtin != nil:
		return g.Outputs.Run(ctx, inv.caller, inv.builtin, inv.arguments(), inv.whole)
	case inv.method == mcpwire.Complete && inv.caller.Only == "" && !inv.integration.Declares("completions"):
		return noCompletions, nil
	}
	request := tool.Request{Method: inv.method, Params: inv.params, Agent: inv.agent}
	if inv.tool != nil {
		request.Tool = &inv.tool.Tool
	}
	return g.pool.Call(ctx, inv.integration, inv.caller, request, func() error { return g.confirm(inv) })
}

// confirm asks policy again, of the integration as it is now.
func (g *Gateway) confirm(inv *invocation) error {
	return inv.permittedBy(g.live.Load().Integration(inv.integration.Name))
}

// finish enters the outcome in the audit log, and learns the shape of a tool's result.
func (g *Gateway) finish(entry *audit.Pending, inv *invocation, result tool.Result, err error) {
	if inv.counts() {
		entry.Finish(g.withOutcome(g.entryOf(inv), result, err))
	}
	if inv.tool != nil && err == nil && !result.NeedsInput() {
		g.observer.See(inv.tool.Path, inv.arguments(), result)
	}
}
