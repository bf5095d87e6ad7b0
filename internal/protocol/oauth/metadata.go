package oauth

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"strings"

	"github.com/toolwell/toolwell/internal/guard/egress"
	"github.com/toolwell/toolwell/internal/rawjson"
	"github.com/toolwell/toolwell/internal/tool"
)

// resourceMetadata is a document of RFC 9728.
type resourceMetadata struct {
	Resource string   `json:"resource"`
	Issuers  []string `json:"authorization_servers"`
	Scopes   []string `json:"scopes_supported"`
}

// serverMetadata is a document of RFC 8414 or OpenID Connect Discovery.
type serverMetadata struct {
	Issuer          string   `json:"issuer"`
	AuthorizeURL    string   `json:"authorization_endpoint"`
	TokenURL        string   `json:"token_endpoint"`
	RegistrationURL string   `json:"registration_endpoint"`
	Scopes          []string `json:"scopes_supported"`
	Grants          []string `json:"grant_types_supported"`
	AuthMethods     []string `json:"token_endpoint_auth_methods_supported"`
	PKCEMethods     []string `json:"code_challenge_methods_supported"`
	SendsIssuer     bool     `json:"authorization_response_iss_parameter_supported"`
}

// search looks for metadata. Its methods return nil where there is none that can be used.
type search struct {
	*Client
	// fault is the first reason, beyond its absence, why a document could not be used.
	fault error
	// foreign is set once a server has passed off another's metadata as its own.
	foreign bool
}

func (s *search) note(fault error) { s.fault = cmp.Or(s.fault, fault) }

func (s *search) read(ctx context.Context, address string, into any) bool {
	if !tool.IsSecureURL(address) {
		s.note(failf("OAuth needs https, except on loopback, so %.200s was not read", withoutQuery(address)))
		return false
	}
	status, body, err := s.exchangeJSON(ctx, http.MethodGet, address, nil)
	_, redirected := errors.AsType[*egress.RedirectError](err)
	switch {
	case redirected: // as a site does with any path that it does not know
	case err != nil:
		s.note(unreachable(ctx, address, err))
	case status >= http.StatusInternalServerError:
		s.note(failf("OAuth: %.200s answered HTTP %d; try again later", withoutQuery(address), status))
	case len(body) == maxDocument && body[0] == '{':
		s.note(failf("OAuth: %.200s is over the limit of %d KiB", withoutQuery(address), maxDocument>>10))
	}
	return err == nil && status == http.StatusOK && rawjson.Unmarshal(body, into) == nil
}

// split returns the origin of a URL, and its path without a slash at the end.
func split(text string) (origin, path string) {
	address, err := tool.ParseURL(text)
	if err != nil {
		return "", ""
	}
	return tool.Origin(address), strings.TrimSuffix(address.EscapedPath(), "/")
}

// resource finds what the server at an address says of itself. Its challenge may have named the place.
func (s *search) resource(ctx context.Context, address, named string) *resourceMetadata {
	const wellKnown = "/.well-known/oauth-protected-resource"
	origin, path := split(address)
	for _, place := range union([]string{named, origin + wellKnown + path, origin + wellKnown}) {
		var found resourceMetadata
		if place == "" || !s.read(ctx, place, &found) || len(found.Issuers) == 0 {
			continue
		}
		// A server that could name any resource could collect the tokens of another.
		ownOrigin, ownPath := split(found.Resource)
		if ownOrigin == origin && (s.kind != tool.MCP || strings.HasPrefix(path+"/", ownPath+"/")) {
			return &found
		}
		s.foreign = true
		s.note(failf("the server's OAuth metadata is for %.200q, not for %s; if that is its address, add it by that", found.Resource, origin+path))
		break
	}
	return nil
}

// server finds the metadata of an issuer.
func (s *search) server(ctx context.Context, issuer string) *serverMetadata {
	const oauth, openID = "/.well-known/oauth-authorization-server", "/.well-known/openid-configuration"
	origin, path := split(issuer)
	for _, place := range union([]string{origin + oauth + path, origin + openID + path, origin + path + openID}) {
		var found serverMetadata
		if origin == "" || !s.read(ctx, place, &found) || found.TokenURL == "" {
			continue
		}
		if ownOrigin, ownPath := split(found.Issuer); ownOrigin == origin && ownPath == path {
			return &found
		}
		s.note(failf("the OAuth metadata of %.200s names another issuer, %.200q; if you trust it, add the integration with --oauth2 and "+
			"that --issuer, or with --authorize-url and --token-url", origin+path, found.Issuer))
	}
	return nil
}

// behind finds the provider that guards an address: one that it names, or else the host itself.
func (s *search) behind(ctx context.Context, address string, resource *resourceMetadata) *serverMetadata {
	origin, path := split(address)
	issuers := union([]string{origin + path, origin})
	if resource != nil {
		issuers = resource.Issuers
	} else if s.foreign {
		return nil
	}
	for _, issuer := range issuers {
		if found := s.server(ctx, issuer); found != nil {
			return found
		}
	}
	if resource != nil {
		s.note(failf("the server's OAuth provider, %.200q, publishes no metadata; %s", issuers[0], byHand))
	}
	return nil
}
