package client

import (
	"context"
	"net/http"

	"github.com/toolwell/toolwell/internal/apitypes"
)

// Suggest finds tools for a request, and drafts a call if there is a model.
func (c *Client) Suggest(ctx context.Context, asked apitypes.SuggestRequest) (apitypes.Suggestion, error) {
	return request[apitypes.Suggestion](ctx, c, c.starting, http.MethodPost, "/suggest", asked)
}
