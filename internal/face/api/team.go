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
		{pattern: "GET " + apitypes.Prefix + "/workspaces", handle: a.workspaces, access: operator, where: team},
		{pattern: "PUT " + apitypes.Prefix + "/workspaces/{workspace}", handle: a.createWorkspace, access: operator, where: team, change: "workspace create"},
		{pattern: "DELETE " + apitypes.Prefix + "/workspaces/{workspace}", handle: a.deleteWorkspace, access: operator, where: team, change: "workspace delete"},
		{pattern: "GET " + apitypes.Prefix + "/users", handle: a.users, where: team},
		{pattern: "PUT " + apitypes.Prefix + "/users/{user}", handle: a.putUser, where: team, change: "user add"},
		{pattern: "DELETE " + apitypes.Prefix + "/users/{user}", handle: a.removeUser, where: team, change: "user remove"},
		{pattern: "GET " + apitypes.Prefix + "/tokens", handle: a.tokens, where: team},
		{pattern: "POST " + apitypes.Prefix + "/tokens", handle: a.createToken, where: team, change: "token create"},
		{pattern: "DELETE " + apitypes.Prefix + "/tokens/{id}", handle: a.revokeToken, where: team, change: "token revoke"},
		{pattern: "PUT " + apitypes.Prefix + "/secrets/{secret}/sharing", handle: a.shareSecret, where: team, change: "secret share"},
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

func (a *API) createToken(x exchange) (any, error) {
	var asked apitypes.UserToken
	if err := x.decode(&asked); err != nil {
		return nil, err
	}
	token, text, err := a.Identity.CreateToken(x.Context(), asked)
	x.subject.detail = token.ID + " for " + token.User
	return apitypes.NewToken{UserToken: token, Token: text}, err
}

func (a *API) revokeToken(x exchange) (any, error) {
	err := a.Identity.RevokeToken(x.Context(), x.PathValue("id"))
	if err == nil { // anything else may be the token itself
		x.subject.detail = x.PathValue("id")
	}
	return struct{}{}, err
}

func (a *API) shareSecret(x exchange) (any, error) {
	var sharing apitypes.Sharing
	if err := x.decode(&sharing); err != nil {
		return nil, err
	}
	x.subject.detail = x.PathValue("secret") + " with " + cmp.Or(strings.Join(sharing.With, ", "), "nobody")
	return a.Admin.Secrets.Share(x.Context(), x.caller, x.PathValue("secret"), sharing.With)
}
