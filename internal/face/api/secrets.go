package api

import (
	"cmp"
	"strings"

	"github.com/toolwell/toolwell/internal/apitypes"
	"github.com/toolwell/toolwell/internal/tool"
)

func secretRoutes() []route {
	return []route{
		jsonRoute((*API).token, route{
			pattern: "GET /api/v1/token", role: tool.RoleAdmin, only: personal,
			name: "getToken", summary: "Show the admin or the call-only token",
		}),
		jsonRoute((*API).rotateToken, route{
			pattern: "POST /api/v1/token/rotate", role: tool.RoleAdmin, only: personal, change: "token rotate",
			name: "rotateToken", summary: "Replace the admin or the call-only token",
		}),
		jsonRoute((*API).secrets, route{
			pattern: "GET /api/v1/secrets", role: tool.RoleAdmin,
			name: "listSecrets", summary: "List the stored secrets, without their values",
		}),
		jsonRoute((*API).setSecret, route{
			pattern: "PUT /api/v1/secrets/{secret}", role: tool.RoleAdmin, change: "secret set",
			name: "setSecret", summary: "Store or replace a secret",
		}),
		jsonRoute((*API).deleteSecret, route{
			pattern: "DELETE /api/v1/secrets/{secret}", role: tool.RoleAdmin, change: "secret delete",
			name: "deleteSecret", summary: "Delete a secret",
		}),
		jsonRoute((*API).shareSecret, route{
			pattern: "PUT /api/v1/secrets/{secret}/sharing", role: tool.RoleAdmin, only: team, change: "secret share",
			name: "shareSecret", summary: "Choose which other users may use a secret",
		}),
	}
}

type ownTokenParams struct {
	// Role chooses the token: "admin" by default.
	Role tool.Role `query:"role" enum:"admin,call-only"`
}

func (p ownTokenParams) role() (tool.Role, error) {
	role := cmp.Or(p.Role, tool.RoleAdmin)
	if role != tool.RoleAdmin && role != tool.RoleCallOnly {
		return "", tool.Errorf(tool.Invalid, "role is %s or %s", tool.RoleAdmin, tool.RoleCallOnly)
	}
	return role, nil
}

func (a *API) token(_ exchange, p ownTokenParams, _ none) (apitypes.Token, error) {
	role, err := p.role()
	if err != nil {
		return apitypes.Token{}, err
	}
	return apitypes.Token{Token: a.Identity.OwnToken(role)}, nil
}

func (a *API) rotateToken(x exchange, p ownTokenParams, _ none) (apitypes.Token, error) {
	role, err := p.role()
	if err != nil {
		return apitypes.Token{}, err
	}
	x.subject.detail = string(role)
	token, err := a.Identity.RotateOwnToken(x.Context(), role)
	return apitypes.Token{Token: token}, err
}

func (a *API) secrets(x exchange, _, _ none) ([]apitypes.Secret, error) {
	return a.Admin.Secrets.List(x.caller), nil
}

type secretParams struct {
	// Name is the secret's name.
	Name string `path:"secret"`
}

func (a *API) setSecret(x exchange, p secretParams, given apitypes.SecretValue) (apitypes.Secret, error) {
	secret, err := a.Admin.Secrets.Set(x.Context(), x.caller, p.Name, given.Value)
	x.subject.detail = secret.Name
	return secret, err
}

type deleteSecretParams struct {
	secretParams
	// Force deletes the secret even if it is in use.
	Force bool `query:"force"`
}

func (a *API) deleteSecret(x exchange, p deleteSecretParams, _ none) (none, error) {
	x.subject.detail = p.Name
	return none{}, a.Admin.Secrets.Delete(x.Context(), x.caller, p.Name, p.Force)
}

func (a *API) shareSecret(x exchange, p secretParams, sharing apitypes.Sharing) (apitypes.Secret, error) {
	x.subject.detail = p.Name + " with " + cmp.Or(strings.Join(sharing.With, ", "), "nobody")
	return a.Admin.Secrets.Share(x.Context(), x.caller, p.Name, sharing.With)
}
