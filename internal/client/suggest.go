package client

import (
	"context"
	"net/http"

	"github.com/toolwell/toolwell/internal/apitypes"
	"github.com/toolwell/toolwell/internal/face/api"
)

// Suggest finds tools for a request, and drafts a call if there is a model.
func (c *Client) Suggest(ctx context.Context, wish api.Wish) (apitypes.Suggestion, error) {
	return request[apitypes.Suggestion](ctx, c, c.starting, http.MethodPost, "/suggest", wish)
}
