package api

import (
	"cmp"
	"fmt"

	"github.com/toolwell/toolwell/internal/apitypes"
	"github.com/toolwell/toolwell/internal/face/code"
	"github.com/toolwell/toolwell/internal/payload/shape"
	"github.com/toolwell/toolwell/internal/service/gateway"
	"github.com/toolwell/toolwell/internal/tool"
)

func (a *API) toolRoutes() []route {
	return []route{
		{pattern: "GET " + apitypes.Prefix + "/tools", handle: a.tools, access: members},
		{pattern: "GET " + apitypes.Prefix + "/catalog/{path...}", handle: a.toolDetail, access: members},
		{pattern: "GET " + apitypes.Prefix + "/policy/rules", handle: a.rules},
		{pattern: "POST " + apitypes.Prefix + "/policy/block-matching", handle: a.blockMatching(true), change: "block"},
		{pattern: "POST " + apitypes.Prefix + "/policy/unblock-matching", handle: a.blockMatching(false), change: "unblock"},
		{pattern: "GET " + apitypes.Prefix + "/tools/{path...}", handle: a.describe, access: agents},
		{pattern: "GET " + apitypes.Prefix + "/search", handle: a.search, access: agents},
		{pattern: "POST " + apitypes.Prefix + "/call", handle: a.call, access: agents, usesUpstreams: true},
		{pattern: "POST " + apitypes.Prefix + "/execute", handle: prepaid(a.execute), access: agents, usesUpstreams: true},
	}
}

func (x exchange) toolFilter() (apitypes.ToolFilter, error) {
	query := x.URL.Query()
	filter := apitypes.ToolFilter{Words: query.Get("q"), Integration: query.Get("integration"), Access: tool.Access(query.Get("access")), Rule: query.Get("rule")}
	if query.Has("enabled") {
		filter.Enabled = new(query.Get("enabled") == "true")
	}
	err := numbers(query, map[string]*int{"offset": &filter.Offset, "limit": &filter.Limit})
	return filter, err
}

// briefLength is that of a description in a list that is asked for in brief.
const briefLength = 160

func (a *API) tools(x exchange) (any, error) {
	filter, err := x.toolFilter()
	if err != nil {
		return nil, err
	}
	page, err := a.Admin.Policy.Tools(x.caller, filter)
	if x.URL.Query().Has("brief") {
		for i, row := range page.Items {
			page.Items[i].Description = tool.Abridge(row.Description, briefLength)
		}
	}
	return page, err
}

func (a *API) toolDetail(x exchange) (any, error) {
	return a.Admin.Policy.Tool(x.caller, x.PathValue("path"))
}

// blockMatching takes its filter as the list of tools does, and in its body the total of that list.
func (a *API) blockMatching(blocked bool) handler {
	return func(x exchange) (any, error) {
		var shown struct {
			Total int `json:"total"`
		}
		filter, err := x.toolFilter()
		if err = cmp.Or(err, x.decode(&shown)); err != nil {
			return nil, err
		}
		x.subject.integration, x.subject.detail = filter.Integration, fmt.Sprintf("%d tools that match ?%s", shown.Total, x.URL.RawQuery)
		return a.Admin.Policy.BlockMatching(x.Context(), x.caller, filter, shown.Total, blocked)
	}
}

// rules counts the matches of the rules in the query, or else of the workspace's.
func (a *API) rules(x exchange) (any, error) {
	if asked := x.URL.Query()["rule"]; asked != nil {
		return a.Admin.Policy.Effects(asked)
	}
	return a.Admin.Policy.Effects(a.Admin.Policy.InEffect().Rules)
}

func (a *API) describe(x exchange) (any, error) {
	return a.Gateway.Finder.Describe(x.Context(), x.caller, x.PathValue("path"))
}

func (a *API) search(x exchange) (any, error) {
	query := x.URL.Query()
	search := apitypes.SearchQuery{Query: query.Get("q"), Prefix: query.Get("integration")}
	if err := numbers(query, map[string]*int{"limit": &search.Limit}); err != nil {
		return nil, err
	}
	return a.Gateway.Finder.Search(x.Context(), x.caller, search), nil
}

func (a *API) call(x exchange) (any, error) {
	var call apitypes.CallRequest
	if err := x.decode(&call); err != nil {
		return nil, err
	}
	spec, err := shape.Parse(call.Want, call.Where, call.Limit)
	if err != nil {
		return nil, tool.Errorf(tool.Invalid, "%v", err)
	}
	return a.Gateway.Call(x.Context(), x.caller,
		gateway.Call{Tool: call.Tool, Params: gateway.Arguments(call.Arguments), Shape: spec, Whole: call.Full})
}

func (a *API) execute(x exchange) (any, error) {
	var snippet apitypes.ExecuteRequest
	if err := x.decode(&snippet); err != nil {
		return nil, err
	}
	return a.Snippets.Run(x.Context(), x.caller, code.Snippet{Code: snippet.Code, Whole: snippet.Full}), nil
}

// prepaid counts a request as a call, before any of it runs.
func prepaid(handle handler) handler {
	return func(x exchange) (any, error) {
		if err := gateway.Prepay(x.Context(), x.caller); err != nil {
			return nil, err
		}
		return handle(x)
	}
}
