package client

import (
	"context"
	"net/http"

	"github.com/toolwell/toolwell/internal/apitypes"
	"github.com/toolwell/toolwell/internal/payload/wording"
)

// NextDescriptions returns tools whose descriptions need work.
func (c *Client) NextDescriptions(ctx context.Context, query wording.Query) (wording.Batch, error) {
	return request[wording.Batch](ctx, c, c.starting, http.MethodPost, "/descriptions/next", query)
}

// ReviewDescriptions checks proposed descriptions and, if apply is true, saves the ones that pass.
func (c *Client) ReviewDescriptions(ctx context.Context, proposals wording.Proposals, apply bool) (wording.Report, error) {
	path := "/descriptions/review"
	if apply {
		path = "/descriptions/apply"
	}
	return request[wording.Report](ctx, c, c.starting, http.MethodPost, path, proposals)
}

// RevertDescriptions restores the original descriptions of tools.
func (c *Client) RevertDescriptions(ctx context.Context, which apitypes.RevertRequest) (apitypes.RevertReport, error) {
	return request[apitypes.RevertReport](ctx, c, c.starting, http.MethodPost, "/descriptions/revert", which)
}
