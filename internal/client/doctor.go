package client

import (
	"context"
	"net/http"

	"github.com/toolwell/toolwell/internal/apitypes"
)

// Doctor has the daemon check each of its integrations and models.
func (c *Client) Doctor(ctx context.Context) (apitypes.DoctorReport, error) {
	return request[apitypes.DoctorReport](ctx, c, c.starting, http.MethodPost, "/doctor", nil)
}
