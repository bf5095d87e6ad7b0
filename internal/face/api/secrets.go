package api

import (
	"cmp"

	"github.com/toolwell/toolwell/internal/apitypes"
	"github.com/toolwell/toolwell/internal/tool"
)

func (a *API) secretRoutes() []route {
	return []route{
		{pattern: "GET " + apitypes.Prefix + "/token", handle: a.token, where: personal},
		{pattern: "POST " + apitypes.Prefix + "/token/rotate", handle: a.rotateToken, where: personal, change: "token rotate"},
		{pattern: "GET " + apitypes.Prefix + "/secrets", handle: a.secrets},
		{pattern: "PUT " + apitypes.Prefix + "/secrets/{secret}", handle: a.setSecret, change: "secret set"},
		{pattern: "DELETE " + apitypes.Prefix + "/secrets/{secret}", handle: a.deleteSecret, change: "secret delete"},
	}
}

func (x exchange) role() (tool.Role, error) {
	role := cmp.Or(tool.Role(x.URL.Query().Get("role")), tool.RoleAdmin)
	if role != tool.RoleAdmin && role != tool.RoleCallOnly {
		return "", tool.Errorf(tool.Invalid, "role is %s or %s", tool.RoleAdmin, tool.RoleCallOnly)
	}
	return role, nil
}

func (a *API) token(x exchange) (any, error) {
	role, err := x.role()
	if err != nil {
		return nil, err
	}
	return apitypes.Token{Token: a.Identity.OwnToken(role)}, nil
}

func (a *API) rotateToken(x exchange) (any, error) {
	role, err := x.role()
	if err != nil {
		return nil, err
	}
	x.subject.detail = string(role)
	token, err := a.Identity.RotateOwnToken(x.Context(), role)
	return apitypes.Token{Token: token}, err
}

func (a *API) secrets(x exchange) (any, error) { return a.Admin.Secrets.List(x.caller), nil }

func (a *API) setSecret(x exchange) (any, error) {
	var given apitypes.SecretValue
	if err := x.decode(&given); err != nil {
		return nil, err
	}
	secret, err := a.Admin.Secrets.Set(x.Context(), x.caller, x.PathValue("secret"), given.Value)
	x.subject.detail = secret.Name
	return secret, err
}

func (a *API) deleteSecret(x exchange) (any, error) {
	x.subject.detail = x.PathValue("secret")
	return struct{}{}, a.Admin.Secrets.Delete(x.Context(), x.caller, x.PathValue("secret"), x.URL.Query().Get("force") == "true")
}
