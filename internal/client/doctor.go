package client

import (
	"context"
	"net/http"

	"github.com/toolwell/toolwell/internal/apitypes"
)

// Examine has the daemon reach each of its integrations and models.
func (c *Client) Examine(ctx context.Context) (apitypes.DoctorReport, error) {
	return request[apitypes.DoctorReport](ctx, c, c.starting, http.MethodPost, "/doctor", nil)
}
