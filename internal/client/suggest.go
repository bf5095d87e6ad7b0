package client

import (
	"context"
	"net/http"

	"github.com/toolwell/toolwell/internal/face/api"
	"github.com/toolwell/toolwell/internal/service/gateway"
)

// Suggest finds tools for a request, and drafts a call if there is a model.
func (c *Client) Suggest(ctx context.Context, wish api.Wish) (gateway.Suggestion, error) {
	return request[gateway.Suggestion](ctx, c, c.starting, http.MethodPost, "/suggest", wish)
}
