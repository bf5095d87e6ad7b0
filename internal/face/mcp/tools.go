package mcp

import (
	"context"
	"slices"
	"strconv"

	"github.com/toolwell/toolwell/internal/face/code"
	"github.com/toolwell/toolwell/internal/protocol/mcpwire"
	"github.com/toolwell/toolwell/internal/rawjson"
	"github.com/toolwell/toolwell/internal/service/gateway"
	"github.com/toolwell/toolwell/internal/tool"
)

// pageSize keeps a page of a list well within what clients accept as one message.
const pageSize = 4 << 20

func (r *request) list(ctx context.Context) (rawjson.Object, error) {
	if err := r.caller.Check(); err != nil {
		return nil, err
	}
	kind, field := tool.ResourceList, "resources"
	switch r.method {
	case mcpwire.ListTools:
		kind, field = tool.ToolList, "tools"
	case mcpwire.ListPrompts:
		kind, field = tool.PromptList, "prompts"
	case mcpwire.ListTemplates:
		field = "resourceTemplates"
	}
	var offer tool.Listing
	if r.mode == tool.ModeAll {
		var err error
		if offer, err = r.gateway.Finder.Offer(ctx, r.caller, kind); err != nil && tool.AsError(err).Code != tool.Denied {
			return nil, err
		}
	} else {
		offer.Tools.Items = r.ownTools(r.mode, r.caller)
	}
	if r.mode == tool.ModeExecute {
		r.snippets.Engine.Warm()
	}
	list := map[string]tool.List{"tools": offer.Tools, "prompts": offer.Prompts, "resources": offer.Resources, "resourceTemplates": offer.Templates}[field]

	start := 0
	if cursor := r.params.Text("cursor"); cursor != "" {
		var err error
		if start, err = strconv.Atoi(cursor); err != nil || start < 0 {
			return nil, rpcError(mcpwire.CodeInvalidParams, "the cursor is not one that Toolwell gave out; list from the start")
		}
	}
	var page []rawjson.Value
	size := 0
	for _, item := range list.Items[min(start, len(list.Items)):] {
		if size += len(item); size > pageSize && page != nil {
			break
		}
		if kind == tool.ToolList && !r.modern {
			item = toolForLegacy(item)
		}
		page = append(page, item)
	}
	result := rawjson.Object{{Name: field, Value: rawjson.Array(page...)}}
	if end := start + len(page); end < len(list.Items) {
		result = result.With("nextCursor", rawjson.String(strconv.Itoa(end)))
	}
	if kind == tool.ToolList && r.mode != tool.ModeAll {
		r.gateway.Listed(r.caller, size)
	}
	if r.modern {
		result = result.With("ttlMs", rawjson.Marshal(list.TTLMs))
		if list.Public {
			result = result.With("cacheScope", rawjson.String("public"))
		}
	}
	return result, nil
}

// toolForLegacy drops an output schema that is not an object's, which older revisions do not allow.
func toolForLegacy(definition rawjson.Value) rawjson.Value {
	fields := rawjson.Members(definition)
	if schema := fields.Object("outputSchema"); schema != nil && schema.Text("type") != "object" {
		return fields.Without("outputSchema").Value()
	}
	return definition
}

// ownTools returns what the modes other than "all" list.
func (s *Server) ownTools(mode tool.Mode, caller *tool.Caller) []rawjson.Value {
	tools := slices.Clone(discoverTools)
	if mode != tool.ModeDiscover {
		tools = []rawjson.Value{rawjson.Object{
			{Name: "name", Value: rawjson.String("execute")},
			{Name: "description", Value: rawjson.String(code.Guide(s.gateway.Finder.Integrations(caller)))},
			{Name: "inputSchema", Value: code.InputSchema},
		}.Value()}
	}
	for i, definition := range tools {
		if caller.ReadOnly {
			tools[i] = rawjson.Members(definition).With("annotations", rawjson.Value(`{"readOnlyHint":true}`)).Value()
		}
	}
	return tools
}

func (r *request) callTool(ctx context.Context, agent tool.Agent) (tool.Result, error) {
	name := r.params.Text("name")
	if own := r.ownTool(name); own != nil {
		agent.Repeats = false // one of our own tools cannot be run again from the middle
		if _, err := mcpwire.DefinedParams(r.method, r.params); err != nil {
			return tool.Result{}, err
		}
		if err := gateway.Prepay(ctx, r.caller); err != nil {
			return tool.Result{}, err
		}
		return own(ctx, agent)
	}
	outcome, err := r.gateway.Call(ctx, r.caller, gateway.Call{Tool: name, Params: r.params, Agent: agent, Whole: r.mode == tool.ModeAll})
	if err == nil {
		if err := r.client.canAnswerAll(outcome.Result); err != nil {
			return failed(err), nil
		}
		return outcome.ShowingHeaders(), nil
	}
	// The model should see why a tool that exists gave no result.
	if failure := tool.AsError(err); failure.RPC == nil && !slices.Contains([]tool.Code{tool.NotFound, tool.Internal, tool.Limited}, failure.Code) {
		return failed(err), nil
	}
	return tool.Result{}, err
}

// ownTool finds one of Toolwell's own tools. Each can be called in any mode.
func (r *request) ownTool(name string) work {
	if r.caller.Only != "" {
		return nil
	}
	var run work
	face := tool.FaceDiscover
	switch name {
	case "execute":
		run, face = r.execute, tool.FaceExecute
	case "mcp_list_servers":
		run = r.listServers
	case "mcp_list_tools":
		run = r.listServerTools
	case "mcp_execute_tool":
		run = r.executeTool
	default:
		return nil
	}
	r.caller.Face = face
	return run
}

func failed(err error) tool.Result { return tool.NewResult(err.Error()).AsError(true) }

func (r *request) execute(ctx context.Context, agent tool.Agent) (tool.Result, error) {
	source, err := code.Source(r.params.Get("arguments"))
	if err != nil {
		return failed(err), nil
	}
	return r.snippets.Run(ctx, r.caller, code.Snippet{Code: source, Agent: agent}).ShowingHeaders(), nil
}
