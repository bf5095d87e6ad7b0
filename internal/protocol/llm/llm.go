// Package llm talks to the OpenAI-compatible APIs that the user has named in the settings.
package llm

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"net/http"
	"strings"
	"sync"

	"github.com/toolwell/toolwell/internal/guard/egress"
	"github.com/toolwell/toolwell/internal/guard/redact"
	"github.com/toolwell/toolwell/internal/rawjson"
	"github.com/toolwell/toolwell/internal/tool"
)

// Endpoint is a model, with the key of its API.
type Endpoint struct {
	Model
	Key   string
	Reach tool.Reach
}

// clients holds an HTTP client for each origin and reach, so that connections are reused.
var clients sync.Map

// Send posts JSON to a path of the API, such as "/embeddings".
func (e Endpoint) Send(ctx context.Context, path string, body rawjson.Value) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, e.URL+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	if e.Key != "" {
		request.Header.Set("Authorization", "Bearer "+e.Key)
	}
	clientKey := string(e.Reach) + " " + tool.Origin(request.URL)
	client, known := clients.Load(clientKey)
	if !known {
		client, _ = clients.LoadOrStore(clientKey, egress.Client(e.Reach, request.URL))
	}
	response, err := client.(*http.Client).Do(request)
	if err != nil {
		return nil, tool.Errorf(tool.Unavailable, "%s: %v", e.URL, egress.Explain(ctx, err))
	}
	return response, nil
}

// Post is [Endpoint.Send] for a reply that is JSON.
func (e Endpoint) Post(ctx context.Context, path string, body any) (rawjson.Value, error) {
	response, err := e.Send(ctx, path, rawjson.Marshal(body))
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	switch {
	case err != nil:
		return nil, egress.Explain(ctx, err)
	case !rawjson.Valid(reply):
		return nil, tool.Errorf(tool.Unavailable, "%s answered HTTP %s without JSON; check that this is an OpenAI-compatible API", e.URL+path, response.Status)
	case response.StatusCode != http.StatusOK:
		why := cmp.Or(rawjson.View(reply).Get("error.message").Str, string(reply))
		if e.Key != "" {
			why = strings.ReplaceAll(why, e.Key, redact.Mark)
		}
		return nil, tool.Errorf(tool.Unavailable, "%s answered HTTP %s: %s", e.URL+path, response.Status, tool.Abridge(why, 300))
	}
	return reply, nil
}
