package client

import (
	"context"
	"net/http"

	"github.com/toolwell/toolwell/internal/apitypes"
)

// Policy returns every rule and switch that hides or exposes tools.
func (c *Client) Policy(ctx context.Context) (apitypes.Policy, error) {
	return request[apitypes.Policy](ctx, c, c.starting, http.MethodGet, "/policy", nil)
}

// Block blocks tools and rules, or else unblocks them.
func (c *Client) Block(ctx context.Context, refs []string, blocked bool) ([]apitypes.Effect, error) {
	path := "/policy/unblock"
	if blocked {
		path = "/policy/block"
	}
	return request[[]apitypes.Effect](ctx, c, c.starting, http.MethodPost, path, apitypes.Switching{Refs: refs})
}

// HeldTools returns the tools of an integration that are held for review.
func (c *Client) HeldTools(ctx context.Context, name string) ([]apitypes.HeldTool, error) {
	return request[[]apitypes.HeldTool](ctx, c, c.starting, http.MethodGet, "/integrations"+segment(name)+"/review", nil)
}

// Approve releases held tools, and returns their paths.
func (c *Client) Approve(ctx context.Context, name string, approval apitypes.Approval) ([]string, error) {
	approved, err := request[apitypes.Refs](ctx, c, c.starting, http.MethodPost, "/integrations"+segment(name)+"/approve", approval)
	return approved.Refs, err
}
