package oauth

import (
	"net/http"
	"testing"

	"github.com/toolwell/toolwell/internal/tool"
	"github.com/toolwell/toolwell/internal/tool/tooltest"
)

func TestRejectedTokenIsRenewedOnce(t *testing.T) {
	simulateCase(t, "the new token is accepted", func(t *testing.T, n *network) {
		p := n.signedIn()
		clear(n.access)
		must(t, p.call(t.Context()))
		wantList(t, "tokens sent", n.bearers, "access-1", "access-2")
	})
	simulateCase(t, "the new token is rejected too", func(t *testing.T, n *network) {
		p := n.signedIn()
		n.faults[serverURL] = challenging(http.StatusUnauthorized, `Bearer error="invalid_token"`)
		tooltest.WantError(t, p.call(t.Context()), tool.NeedsAuth, "does not take a token that was just issued")
		wantList(t, "requests", n.requests, "POST "+serverURL, "POST "+tokenURL, "POST "+serverURL)
		_, err := p.accounts.SignedIn(integrationName)
		tooltest.WantError(t, err, tool.NeedsAuth, "it needs a sign-in")

		clear(n.faults)
		must(t, p.call(t.Context()))
		if signedIn, err := p.accounts.SignedIn(integrationName); !signedIn || err != nil {
			t.Errorf("once the server has recovered, SignedIn gives %t, %v", signedIn, err)
		}
	})
	simulateCase(t, "there is no refresh token", func(t *testing.T, n *network) {
		n.faults[tokenURL] = answering(http.StatusOK, document{"access_token": "revoked", "token_type": "Bearer"})
		p := n.signedIn()
		tooltest.WantError(t, p.call(t.Context()), tool.NeedsAuth, "no longer takes its token")
		wantList(t, "requests", n.requests, "POST "+serverURL)
	})
	simulateCase(t, "another process has renewed it", func(t *testing.T, n *network) {
		p := n.signedIn()
		clear(n.access)
		must(t, n.start().call(t.Context()))
		must(t, p.call(t.Context()))
		wantList(t, "tokens sent", n.bearers, "access-1", "access-2", "access-1", "access-2")
		wantList(t, "refresh tokens sent", n.refreshTokensSent(), "refresh-1")
	})
}

func TestRequestThatMayHaveRunIsNotRepeated(t *testing.T) {
	for _, test := range []struct {
		name  string
		fault fault
		want  string
	}{
		{"a lost answer", loseAnswer, "unexpected EOF"},
		{"a server error", answering(http.StatusInternalServerError, nil), "HTTP 500"},
		{"a plain refusal", challenging(http.StatusForbidden, "Bearer"), "HTTP 403"},
	} {
		simulateCase(t, test.name, func(t *testing.T, n *network) {
			p := n.signedIn()
			n.faults[serverURL] = test.fault
			tooltest.WantError(t, p.call(t.Context()), tool.Internal, test.want)
			wantList(t, "requests", n.requests, "POST "+serverURL)
		})
	}
}

func TestRequestWithoutAToken(t *testing.T) {
	simulateCase(t, "to an open server looks for no provider", func(t *testing.T, n *network) {
		n.faults[serverURL] = func(r *http.Request, _ func() *http.Response) (*http.Response, error) {
			return &http.Response{StatusCode: http.StatusOK, Body: r.Body}, nil
		}
		must(t, n.start().call(t.Context()))
		wantList(t, "requests", n.requests, "POST "+serverURL)
	})
	simulateCase(t, "to a server without OAuth gets the server's own 401", func(t *testing.T, n *network) {
		clear(n.documents)
		tooltest.WantError(t, n.start().call(t.Context()), tool.Internal, "HTTP 401 with the body")
	})
	simulateCase(t, "from a config file is not told to log in", func(t *testing.T, n *network) {
		p := n.start()
		p.accounts.Unattended = true
		tooltest.WantError(t, p.call(t.Context()), tool.NeedsAuth, "which a config file cannot hold")
	})
	simulateCase(t, "finds the sign-in of another process", func(t *testing.T, n *network) {
		p := n.start()
		tooltest.WantError(t, p.call(t.Context()), tool.NeedsAuth, "it needs a sign-in")
		n.signedIn()
		must(t, p.call(t.Context()))
		wantList(t, "tokens sent", n.bearers, "", "access-1")
	})
}

func TestTokenStaysWithItsEndpoint(t *testing.T) {
	for _, test := range []struct {
		name   string
		change func(*tool.Endpoint)
		want   string
	}{
		{"another query", func(e *tool.Endpoint) { e.URL += "?key=1" }, "access-1"},
		{"another host", func(e *tool.Endpoint) { e.URL = "https://other.test/v1/mcp" }, ""},
		{"another path", func(e *tool.Endpoint) { e.URL = "https://mcp.test/v2/mcp" }, ""},
		{"another client", func(e *tool.Endpoint) { e.Auth.OAuth.ClientID = "app" }, ""},
	} {
		simulateCase(t, test.name, func(t *testing.T, n *network) {
			n.signedIn()
			test.change(&n.endpoint)
			err := n.start().call(t.Context())
			if (err == nil) != (test.want != "") {
				t.Errorf("the call gives %v", err)
			}
			wantList(t, "tokens sent", n.bearers, test.want)
		})
	}
}

func TestStepUpAsksForOldAndNewScopes(t *testing.T) {
	simulate(t, func(t *testing.T, n *network) {
		n.documents[resourceURL]["scopes_supported"] = []string{"read"}
		p := n.signedIn()
		for _, scope := range []string{"write", "admin"} {
			n.faults[serverURL] = challenging(http.StatusForbidden, `Bearer error="insufficient_scope", scope="`+scope+`"`)
			tooltest.WantError(t, p.call(t.Context()), tool.NeedsAuth, `needs the scope "`+scope+`"`)
		}
		clear(n.faults)
		must(t, p.call(t.Context())) // the token is still good for what it covers
		wantValues(t, queryOf(t, p.login()), map[string]string{"scope": "read write admin"})
	})
}
