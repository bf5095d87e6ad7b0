package client

import (
	"context"
	"net/http"

	"github.com/toolwell/toolwell/internal/apitypes"
	"github.com/toolwell/toolwell/internal/format/manifest"
)

// Apply applies manifests: all of them or none.
func (c *Client) Apply(ctx context.Context, manifests apitypes.ApplyRequest) ([]apitypes.Applied, error) {
	return request[[]apitypes.Applied](ctx, c, c.starting, http.MethodPost, "/manifests", manifests)
}

// Export returns the resources of a kind, or "all".
func (c *Client) Export(ctx context.Context, kind string) ([]manifest.Document, error) {
	return request[[]manifest.Document](ctx, c, c.starting, http.MethodGet, "/manifests"+segment(kind), nil)
}

// Resource returns one resource, with its status.
func (c *Client) Resource(ctx context.Context, kind, name string) (manifest.Document, error) {
	return request[manifest.Document](ctx, c, c.starting, http.MethodGet, "/manifests"+segment(kind)+segment(name), nil)
}

// DeleteResource deletes one resource.
func (c *Client) DeleteResource(ctx context.Context, kind, name string) (apitypes.Applied, error) {
	return request[apitypes.Applied](ctx, c, c.starting, http.MethodDelete, "/manifests"+segment(kind)+segment(name), nil)
}
