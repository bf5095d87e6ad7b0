package api

import (
	"cmp"
	"strings"

	"github.com/toolwell/toolwell/internal/apitypes"
)

func (a *API) teamRoutes() []route {
	return []route{
		{pattern: "GET " + metadataPath, handle: a.resourceMetadata, access: anyone},
		{pattern: "GET " + metadataPath + "/{resource...}", handle: a.resourceMetadata, access: anyone},
		{pattern: "GET " + Prefix + "/workspaces", handle: a.workspaces, access: operator, where: team},
		{pattern: "PUT " + Prefix + "/workspaces/{workspace}", handle: a.createWorkspace, access: operator, where: team, change: "workspace create"},
		{pattern: "DELETE " + Prefix + "/workspaces/{workspace}", handle: a.deleteWorkspace, access: operator, where: team, change: "workspace delete"},
		{pattern: "GET " + Prefix + "/users", handle: a.users, where: team},
		{pattern: "PUT " + Prefix + "/users/{user}", handle: a.putUser, where: team, change: "user add"},
		{pattern: "DELETE " + Prefix + "/users/{user}", handle: a.removeUser, where: team, change: "user remove"},
		{pattern: "GET " + Prefix + "/tokens", handle: a.tokens, where: team},
		{pattern: "POST " + Prefix + "/tokens", handle: a.createToken, where: team, change: "token create"},
		{pattern: "DELETE " + Prefix + "/tokens/{id}", handle: a.revokeToken, where: team, change: "token revoke"},
		{pattern: "PUT " + Prefix + "/secrets/{secret}/sharing", handle: a.shareSecret, where: team, change: "secret share"},
	}
}

func (a *API) workspaces(x exchange) (any, error) { return x.host.Team.List(x.Context()) }

func (a *API) createWorkspace(x exchange) (any, error) {
	x.subject.detail = x.PathValue("workspace")
	return struct{}{}, x.host.Team.Create(x.Context(), x.PathValue("workspace"))
}

func (a *API) deleteWorkspace(x exchange) (any, error) {
	x.subject.detail = x.PathValue("workspace")
	return struct{}{}, x.host.Team.Delete(x.Context(), x.PathValue("workspace"))
}

func (a *API) users(exchange) (any, error) { return a.Identity.Users(), nil }

func (a *API) putUser(x exchange) (any, error) {
	var given apitypes.User
	if err := x.decode(&given); err != nil {
		return nil, err
	}
	x.subject.detail = x.PathValue("user") + " as " + string(given.Role)
	return a.Identity.PutUser(x.Context(), x.PathValue("user"), given.Role)
}

func (a *API) removeUser(x exchange) (any, error) {
	x.subject.detail = x.PathValue("user")
	return struct{}{}, a.Identity.RemoveUser(x.Context(), x.PathValue("user"))
}

func (a *API) tokens(exchange) (any, error) { return a.Identity.Tokens(), nil }

// NewToken is a token with its text, which is never given again.
type NewToken struct {
	apitypes.UserToken
	Token string `json:"token"`
}

func (a *API) createToken(x exchange) (any, error) {
	var asked apitypes.UserToken
	if err := x.decode(&asked); err != nil {
		return nil, err
	}
	token, text, err := a.Identity.CreateToken(x.Context(), asked)
	x.subject.detail = token.ID + " for " + token.User
	return NewToken{token, text}, err
}

func (a *API) revokeToken(x exchange) (any, error) {
	err := a.Identity.RevokeToken(x.Context(), x.PathValue("id"))
	if err == nil { // anything else may be the token itself
		x.subject.detail = x.PathValue("id")
	}
	return struct{}{}, err
}

// Sharing names who else may use a secret; "*" is everybody.
type Sharing struct {
	With []string `json:"with"`
}

func (a *API) shareSecret(x exchange) (any, error) {
	var sharing Sharing
	if err := x.decode(&sharing); err != nil {
		return nil, err
	}
	x.subject.detail = x.PathValue("secret") + " with " + cmp.Or(strings.Join(sharing.With, ", "), "nobody")
	return a.Admin.Secrets.Share(x.Context(), x.caller, x.PathValue("secret"), sharing.With)
}
