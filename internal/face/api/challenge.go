package api

import (
	"fmt"
	"net/http"

	"github.com/toolwell/toolwell/internal/service/identity"
	"github.com/toolwell/toolwell/internal/tool"
)

const metadataPath = "/.well-known/oauth-protected-resource"

func metadataRoutes() []route {
	return []route{
		rawRoute((*API).resourceMetadata, route{pattern: "GET " + metadataPath, role: anyone}),
		rawRoute((*API).resourceMetadata, route{pattern: "GET " + metadataPath + "/{resource...}", role: anyone}),
	}
}

// challenge answers 401, and tells an MCP client where to sign in.
func (h *Host) challenge(x exchange, why identity.UnauthorizedError) {
	header := `Bearer realm="toolwell"`
	if h.Auth.Issuer != nil {
		header += fmt.Sprintf(`, resource_metadata=%q`, h.URL+metadataPath+"/mcp")
	}
	if x.Header.Get("Authorization") != "" {
		header += `, error="invalid_token"`
	}
	x.w.Header().Set("WWW-Authenticate", header)
	failWith(x.w, x.Request, http.StatusUnauthorized, tool.Errorf(tool.Denied, "%s", why))
}

// resourceMetadata serves the protected resource metadata of RFC 9728. The resource /mcp covers each /mcp/NAME.
func (a *API) resourceMetadata(x exchange) error {
	if x.host.Auth.Issuer == nil {
		return tool.Errorf(tool.NotFound, "this server takes only its own tokens, and has no OAuth")
	}
	resource := x.host.URL
	if x.PathValue("resource") != "" {
		resource += "/mcp"
	}
	reply(x.w, http.StatusOK, map[string]any{
		"resource": resource, "resource_name": "Toolwell", "authorization_servers": []string{x.host.Auth.Issuer.URL}, "bearer_methods_supported": []string{"header"},
	})
	return nil
}
