package api

import (
	"strings"

	"github.com/toolwell/toolwell/internal/apitypes"
	"github.com/toolwell/toolwell/internal/tool"
)

func (a *API) policyRoutes() []route {
	return []route{
		{pattern: "GET " + apitypes.Prefix + "/policy", handle: a.policy},
		{pattern: "POST " + apitypes.Prefix + "/policy/block", handle: a.block(true), change: "block"},
		{pattern: "POST " + apitypes.Prefix + "/policy/unblock", handle: a.block(false), change: "unblock"},
		{pattern: "GET " + apitypes.Prefix + "/integrations/{name}/review", handle: a.waiting},
		{pattern: "POST " + apitypes.Prefix + "/integrations/{name}/approve", handle: a.approve, change: "approve"},
	}
}

func (a *API) policy(exchange) (any, error) { return a.Admin.Policy.InEffect(), nil }

func (a *API) block(blocked bool) handler {
	return func(x exchange) (any, error) {
		var named apitypes.Refs
		if err := x.decode(&named); err != nil {
			return nil, err
		}
		if len(named.Refs) == 0 {
			return nil, tool.Errorf(tool.Invalid, "refs must name a tool or a rule")
		}
		x.subject.detail = strings.Join(named.Refs, " ")
		return a.Admin.Policy.Block(x.Context(), named.Refs, blocked)
	}
}

func (a *API) waiting(x exchange) (any, error) { return a.Admin.Policy.Held(x.PathValue("name")) }

func (a *API) approve(x exchange) (any, error) {
	var approval apitypes.Approval
	if err := x.decode(&approval); err != nil {
		return nil, err
	}
	approved, err := a.Admin.Policy.Approve(x.Context(), x.PathValue("name"), approval)
	x.subject.detail = strings.Join(approved, " ")
	return apitypes.Refs{Refs: approved}, err
}
