package client

import (
	"context"
	"net/http"

	"github.com/toolwell/toolwell/internal/apitypes"
)

// Script runs a script. A step's failure is in the report.
func (c *Client) Script(ctx context.Context, given apitypes.Script) (apitypes.ScriptReport, error) {
	return request[apitypes.ScriptReport](ctx, c, c.starting, http.MethodPost, "/script", given)
}
