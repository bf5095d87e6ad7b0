package api

import (
	"cmp"
	"crypto/subtle"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/toolwell/toolwell/internal/apitypes"
	"github.com/toolwell/toolwell/internal/service/admin"
	"github.com/toolwell/toolwell/internal/tool"
)

// pass is what a request's token opens.
type pass struct {
	user  string
	level access
	token apitypes.UserToken
	// expiry may be zero. stands reports whether the token still opens as much, apart from that.
	expiry time.Time
	stands func() bool
}

// unauthorized says why a token opens nothing.
type unauthorized string

func (u unauthorized) Error() string { return string(u) }

const unknownToken = unauthorized("the token is not known here, or was revoked; an admin makes one with `toolwell token create --user NAME`")

var levels = map[tool.Role]access{tool.RoleAdmin: admins, tool.RoleMember: members}

func always() bool { return true }

func same(token, other string) bool {
	return subtle.ConstantTimeCompare([]byte(token), []byte(other)) == 1
}

func (h *Host) identify(x exchange) (*API, pass, error) {
	scheme, token, _ := strings.Cut(x.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		token = ""
	}
	asked := x.Header.Get(HeaderWorkspace)
	if asked == "" && x.URL.RawQuery != "" {
		asked = x.URL.Query().Get("workspace")
	}
	switch {
	case h.Team == nil:
		return h.identifyOwner(x, token, asked)
	case token == "":
		return nil, pass{}, unauthorized("send the header `Authorization: Bearer TOKEN`; the CLI takes it from TOOLWELL_TOKEN")
	case same(token, h.Team.OperatorToken):
		a, err := h.Workspace(x.Context(), cmp.Or(asked, tool.DefaultWorkspace))
		return a, pass{user: admin.Operator, level: operator, stands: always}, err
	case admin.WorkspaceOf(token) == "" && h.Team.Issuer != nil:
		return h.identifySignedIn(x, token, cmp.Or(asked, tool.DefaultWorkspace))
	}
	a, p, err := h.identifyHolder(x, token)
	if err == nil && asked != "" && asked != a.Admin.Workspace() {
		err = tool.Errorf(tool.Denied, "this token belongs to the workspace %s, and opens no other", a.Admin.Workspace())
	}
	return a, p, err
}

func (h *Host) identifyOwner(x exchange, token, asked string) (*API, pass, error) {
	a, err := h.Workspace(x.Context(), cmp.Or(asked, tool.DefaultWorkspace))
	if err != nil || x.local {
		return a, pass{user: h.User, level: operator}, err
	}
	for role, level := range map[tool.Role]access{tool.RoleAdmin: operator, tool.RoleCallOnly: agents} {
		if stands := func() bool { return same(token, a.Admin.Token(role)) }; stands() {
			return a, pass{user: h.User, level: level, stands: stands}, nil
		}
	}
	return nil, pass{}, unauthorized("send the header `Authorization: Bearer TOKEN`; `toolwell token` prints the token")
}

// identifyHolder finds a user's token.
func (h *Host) identifyHolder(x exchange, text string) (*API, pass, error) {
	a, err := h.Workspace(x.Context(), admin.WorkspaceOf(text))
	if err == nil {
		if _, _, known := a.Admin.Holder(text); !known { // another replica may have made it just now
			a, err = h.Team.Fresh(x.Context(), a.Admin.Workspace())
		}
	}
	if err != nil && tool.AsError(err).Code == tool.NotFound {
		return nil, pass{}, unknownToken
	} else if err != nil {
		return nil, pass{}, tool.Errorf(tool.NoDatabase, "the token could not be checked, since the database failed; try again")
	}
	token, role, known := a.Admin.Holder(text)
	if !known {
		return nil, pass{}, unknownToken
	} else if !token.Expires.IsZero() && time.Now().After(token.Expires) {
		return nil, pass{}, unauthorized("the token has expired; an admin makes another with `toolwell token create --user " + token.User + "`")
	}
	return a, pass{user: token.User, level: levels[role], token: token, expiry: token.Expires, stands: func() bool {
		_, now, known := a.Admin.Holder(text)
		return known && now == role
	}}, nil
}

// identifySignedIn checks a token of the issuer. Whoever it vouches for is a member of the default workspace.
func (h *Host) identifySignedIn(x exchange, token, workspace string) (*API, pass, error) {
	name, expiry, err := h.Team.Issuer.Verify(x.Context(), token)
	if err = cmp.Or(err, admin.CheckUserName(name)); err != nil {
		return nil, pass{}, unauthorized(err.Error())
	}
	a, err := h.Workspace(x.Context(), workspace)
	if err != nil && tool.AsError(err).Code != tool.NotFound {
		return nil, pass{}, err
	}
	levelNow := func() access {
		if user, known := a.Admin.User(name); known {
			return levels[user.Role]
		} else if workspace == tool.DefaultWorkspace && !h.Team.KnownUsers {
			return members
		}
		return anyone
	}
	if err != nil || levelNow() == anyone {
		return nil, pass{}, tool.Errorf(tool.Denied, "you are signed in as %s, who is not in that workspace; an admin adds you with `toolwell user add`", name)
	}
	level := levelNow()
	return a, pass{user: name, level: level, expiry: expiry, stands: func() bool { return levelNow() == level }}, nil
}

const metadataPath = "/.well-known/oauth-protected-resource"

// challenge answers 401, and tells an MCP client where to sign in.
func (h *Host) challenge(x exchange, why unauthorized) {
	header := `Bearer realm="toolwell"`
	if h.Team != nil && h.Team.Issuer != nil {
		header += fmt.Sprintf(`, resource_metadata=%q`, h.URL+metadataPath+"/mcp")
	}
	if x.Header.Get("Authorization") != "" {
		header += `, error="invalid_token"`
	}
	x.w.Header().Set("WWW-Authenticate", header)
	failWith(x.w, x.Request, http.StatusUnauthorized, tool.Errorf(tool.Denied, "%s", why))
}

// resourceMetadata is that of RFC 9728. The resource /mcp covers each /mcp/NAME.
func (a *API) resourceMetadata(x exchange) (any, error) {
	if a.Team == nil || a.Team.Issuer == nil {
		return nil, tool.Errorf(tool.NotFound, "this server takes only its own tokens, and has no OAuth")
	}
	resource := a.URL
	if x.PathValue("resource") != "" {
		resource += "/mcp"
	}
	return map[string]any{
		"resource": resource, "resource_name": "Toolwell", "authorization_servers": []string{a.Team.Issuer.URL}, "bearer_methods_supported": []string{"header"},
	}, nil
}
