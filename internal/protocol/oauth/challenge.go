package oauth

import (
	"context"
	"net/http"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/oauthex"
)

// challenge is what a server says when it turns a request away.
type challenge struct {
	metadataURL string
	scopes      []string
	// stepUp is set if the token is good, but for its scope.
	stepUp bool
}

func challengeOf(response *http.Response) challenge {
	all, _ := oauthex.ParseWWWAuthenticate(response.Header.Values("WWW-Authenticate")) // a garbled one says nothing
	for _, one := range all {
		if one.Scheme == "bearer" {
			return challenge{one.Params["resource_metadata"], strings.Fields(one.Params["scope"]), one.Params["error"] == "insufficient_scope"}
		}
	}
	return challenge{}
}

// provoke asks an MCP server for its challenge, in the way of each transport.
func (c *Client) provoke(ctx context.Context) challenge {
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
