package oauth

import (
	"maps"
	"net/http"
	"reflect"
	"testing"
	"time"

	"github.com/toolwell/toolwell/internal/tool"
	"github.com/toolwell/toolwell/internal/tool/tooltest"
)

func (n *network) discover(kind tool.Type) (Provider, error) {
	return Discover(n.t.Context(), kind, n.endpoint, &http.Client{Transport: n})
}

func TestDiscoveryOrder(t *testing.T) {
	const (
		tenant       = issuerURL + "/tenant"
		rootResource = "https://mcp.test/.well-known/oauth-protected-resource"
	)
	for _, test := range []struct {
		name      string
		challenge string
		documents map[string]document
		issuer    string
		reads     []string
	}{
		{
			name: "the challenge names the metadata", challenge: `Bearer resource_metadata="https://mcp.test/about"`,
			documents: map[string]document{
				"https://mcp.test/about": resourceDocument(serverURL, issuerURL), resourceURL: resourceDocument(serverURL, tenant),
				metadataURL: issuerDocument(issuerURL),
			},
			issuer: issuerURL, reads: []string{"https://mcp.test/about", metadataURL},
		},
		{
			name: "the server's path comes before its root", challenge: "Bearer",
			documents: map[string]document{rootResource: resourceDocument("https://mcp.test", issuerURL), metadataURL: issuerDocument(issuerURL)},
			issuer:    issuerURL, reads: []string{resourceURL, rootResource, metadataURL},
		},
		{
			name: "RFC 8414 comes before both forms of OpenID Connect", challenge: "Bearer",
			documents: map[string]document{resourceURL: resourceDocument(serverURL, tenant), tenant + "/.well-known/openid-configuration": issuerDocument(tenant)},
			issuer:    tenant,
			reads: []string{
				resourceURL, metadataURL + "/tenant", issuerURL + "/.well-known/openid-configuration/tenant", tenant + "/.well-known/openid-configuration",
			},
		},
		{
			name: "the second provider serves if the first has no metadata", challenge: "Bearer",
			documents: map[string]document{resourceURL: resourceDocument(serverURL, "https://gone.test", issuerURL), metadataURL: issuerDocument(issuerURL)},
			issuer:    issuerURL,
			reads: []string{
				resourceURL, "https://gone.test/.well-known/oauth-authorization-server", "https://gone.test/.well-known/openid-configuration", metadataURL,
			},
		},
		{
			name: "a server of 2025-03-26 is its own provider", challenge: "Bearer",
			documents: map[string]document{"https://mcp.test/.well-known/oauth-authorization-server": issuerDocument("https://mcp.test")},
			issuer:    "https://mcp.test",
			reads: []string{
				resourceURL, rootResource, "https://mcp.test/.well-known/oauth-authorization-server/v1/mcp",
				"https://mcp.test/.well-known/openid-configuration/v1/mcp", serverURL + "/.well-known/openid-configuration",
				"https://mcp.test/.well-known/oauth-authorization-server",
			},
		},
	} {
		simulateCase(t, test.name, func(t *testing.T, n *network) {
			n.documents, n.faults[serverURL] = test.documents, challenging(http.StatusUnauthorized, test.challenge)
			provider, err := n.discover(tool.MCP)
			must(t, err)
			if provider.Issuer != test.issuer {
				t.Errorf("the issuer is %s, want %s", provider.Issuer, test.issuer)
			}
			want := []string{"POST " + serverURL}
			for _, address := range test.reads {
				want = append(want, "GET "+address)
			}
			wantList(t, "requests", n.requests, want...)
		})
	}
}

func TestDiscoveryRefusesMetadata(t *testing.T) {
	for _, test := range []struct {
		name, address string
		change        document
		want          string
	}{
		{"of another issuer", metadataURL, document{"issuer": "https://other.test"}, `names another issuer, "https://other.test"`},
		{"of another tenant", metadataURL, document{"issuer": issuerURL + "/tenant"}, "names another issuer"},
		{"of another host's resource", resourceURL, document{"resource": "https://other.test/v1/mcp"}, `is for "https://other.test/v1/mcp"`},
		{"of a resource that only shares a prefix", resourceURL, document{"resource": "https://mcp.test/v1/m"}, `is for "https://mcp.test/v1/m"`},
		{"that names a provider over http", resourceURL, document{"authorization_servers": []string{"http://auth.test"}}, "OAuth needs https"},
		{"that names a provider without any", resourceURL, document{"authorization_servers": []string{"https://gone.test"}}, "publishes no metadata"},
		{"with a token endpoint over http", metadataURL, document{"token_endpoint": "http://auth.test/token"}, "an endpoint that is not https"},
		{"with a script for a sign-in page", metadataURL, document{"authorization_endpoint": "javascript:void(0)"}, "an endpoint that is not https"},
		{"without S256", metadataURL, document{"code_challenge_methods_supported": []string{"plain"}}, "supports PKCE"},
	} {
		simulateCase(t, test.name, func(t *testing.T, n *network) {
			maps.Copy(n.documents[test.address], test.change)
			_, err := n.discover(tool.MCP)
			tooltest.WantError(t, err, tool.Unavailable, test.want)
		})
	}
}

func TestDiscoverySaysWhyTheProviderFailed(t *testing.T) {
	for _, test := range []struct {
		name  string
		fault fault
		want  string
		takes time.Duration
	}{
		{"it is overloaded", answering(http.StatusServiceUnavailable, nil), "answered HTTP 503; try again later", 0},
		{"it is down", refuseConnection, "cannot connect", 0},
		{"it hangs", neverAnswer, "no answer within 30s", 30 * time.Second},
	} {
		simulateCase(t, test.name, func(t *testing.T, n *network) {
			n.faults[metadataURL] = test.fault
			start := time.Now()
			_, err := n.discover(tool.MCP)
			tooltest.WantError(t, err, tool.Unavailable, test.want)
			if took := time.Since(start); took != test.takes {
				t.Errorf("it took %s, want %s", took, test.takes)
			}
		})
	}
}

func TestDiscoveryCombinesOptionsAndMetadata(t *testing.T) {
	for _, test := range []struct {
		name             string
		options          tool.OAuth
		challenge        string
		resource, issuer document
		want             func(*Provider) // changes from the plain case
	}{
		{name: "the plain case", want: func(*Provider) {}},
		{
			name: "the resource's scopes", resource: document{"scopes_supported": []string{"read", "write"}},
			want: func(p *Provider) { p.Scopes = []string{"read", "write"} },
		},
		{
			name: "the challenge's scopes outrank the resource's", challenge: `scope="read"`, resource: document{"scopes_supported": []string{"read", "write"}},
			want: func(p *Provider) { p.Scopes = []string{"read"} },
		},
		{
			name: "the user's scopes outrank the challenge's", options: tool.OAuth{Scope: "mine"}, challenge: `scope="read"`,
			want: func(p *Provider) { p.Scopes = []string{"mine"} },
		},
		{
			name: "offline_access joins other scopes", challenge: `scope="read"`, issuer: document{"scopes_supported": []string{"offline_access"}},
			want: func(p *Provider) { p.Scopes = []string{"read", "offline_access"} },
		},
		{name: "offline_access is not asked for alone", issuer: document{"scopes_supported": []string{"offline_access"}}, want: func(*Provider) {}},
		{
			name: "a provider that takes only HTTP Basic", issuer: document{"token_endpoint_auth_methods_supported": []string{"client_secret_basic"}},
			want: func(p *Provider) { p.ClientAuth, p.NeedsSecret = ClientAuthBasic, true },
		},
		{
			name: "a provider without sign-ins", issuer: document{"grant_types_supported": []string{"client_credentials"}},
			want: func(p *Provider) { p.Grant = ClientCredentials },
		},
		{
			name: "the user's issuer outranks the server's", options: tool.OAuth{Issuer: issuerURL},
			resource: document{"authorization_servers": []string{"https://gone.test"}}, want: func(*Provider) {},
		},
		{
			name: "the user's endpoints need no metadata", options: tool.OAuth{ClientID: "app", AuthorizeURL: "https://own.test/a", TokenURL: "https://own.test/t"},
			want: func(p *Provider) {
				p.AuthorizeURL, p.TokenURL = "https://own.test/a", "https://own.test/t"
				p.Issuer, p.RegistrationURL, p.SendsIssuer = "", "", false
			},
		},
	} {
		simulateCase(t, test.name, func(t *testing.T, n *network) {
			n.endpoint.Auth.OAuth, n.faults[serverURL] = test.options, challenging(http.StatusUnauthorized, "Bearer "+test.challenge)
			maps.Copy(n.documents[resourceURL], test.resource)
			maps.Copy(n.documents[metadataURL], test.issuer)
			want := Provider{
				Issuer: issuerURL, AuthorizeURL: authorizeURL, TokenURL: tokenURL, RegistrationURL: registerURL,
				Grant: AuthorizationCode, ClientAuth: ClientAuthPost, Resource: serverURL, SendsIssuer: true,
			}
			test.want(&want)
			got, err := n.discover(tool.MCP)
			must(t, err)
			if !reflect.DeepEqual(got, want) {
				t.Errorf("\n got %+v\nwant %+v", got, want)
			}
		})
	}
}

func TestDiscoveryAsksAnAPIBeforeTheHostOfItsSpec(t *testing.T) {
	simulate(t, func(t *testing.T, n *network) {
		n.endpoint = tool.Endpoint{URL: "https://docs.test/openapi.json", Origins: []string{issuerURL}}
		n.documents["https://docs.test/.well-known/oauth-authorization-server"] = issuerDocument("https://docs.test")
		provider, err := n.discover(tool.OpenAPI)
		must(t, err)
		if provider.Issuer != issuerURL || provider.Resource != "" {
			t.Errorf("got %+v", provider)
		}
	})
}
