package oauth

import (
	"context"
	"net/http"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/oauthex"
)

// challenge is the Bearer challenge of a WWW-Authenticate header (RFC 6750).
type challenge struct {
	metadataURL string
	scopes      []string
	// stepUp is set if the token is valid but lacks a scope.
	stepUp bool
}

func challengeOf(response *http.Response) challenge {
	all, _ := oauthex.ParseWWWAuthenticate(response.Header.Values("WWW-Authenticate")) // a malformed header counts as no challenge
	for _, one := range all {
		if one.Scheme == "bearer" {
			return challenge{one.Params["resource_metadata"], strings.Fields(one.Params["scope"]), one.Params["error"] == "insufficient_scope"}
		}
	}
	return challenge{}
}

// fetchChallenge sends an MCP server requests without a token to get its challenge: a POST for Streamable HTTP, then a
// GET for SSE.
func (c *Client) fetchChallenge(ctx context.Context) challenge {
	for _, way := range []struct {
		method string
		body   []byte
	}{{http.MethodPost, []byte(`{"jsonrpc":"2.0","id":0,"method":"ping"}`)}, {http.MethodGet, nil}} {
		response, err := c.send(ctx, way.method, c.endpoint.URL, way.body, "application/json, text/event-stream")
		if err != nil {
			break
		}
		response.Body.Close()
		if response.StatusCode == http.StatusUnauthorized {
			return challengeOf(response)
		}
	}
	return challenge{}
}
