package client

import (
	"context"
	"net/http"
	"net/url"
	"strconv"

	"github.com/toolwell/toolwell/internal/face/api"
	"github.com/toolwell/toolwell/internal/service/admin"
)

// BeginLogin begins a sign-in whose redirect goes to a port on loopback.
func (c *Client) BeginLogin(ctx context.Context, name string, port int) (admin.Login, error) {
	return request[admin.Login](ctx, c, c.starting, http.MethodPost, "/integrations"+segment(name)+"/login?port="+strconv.Itoa(port), nil)
}

// AwaitLogin returns when a sign-in has ended.
func (c *Client) AwaitLogin(ctx context.Context, name, state string) (admin.Status, error) {
	return request[admin.Status](ctx, c, c.asking, http.MethodGet, "/integrations"+segment(name)+"/login?state="+url.QueryEscape(state), nil)
}

// FinishLogin hands over the address that the provider sent the browser to.
func (c *Client) FinishLogin(ctx context.Context, address string) (admin.Status, error) {
	return request[admin.Status](ctx, c, c.asking, http.MethodPost, api.CallbackPath, api.Redirect{URL: address})
}

// Logout deletes an integration's tokens.
func (c *Client) Logout(ctx context.Context, name string) (admin.Status, error) {
	return request[admin.Status](ctx, c, c.starting, http.MethodPost, "/integrations"+segment(name)+"/logout", nil)
}
