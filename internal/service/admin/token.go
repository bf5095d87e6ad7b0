package admin

import (
	"context"

	"github.com/toolwell/toolwell/internal/state/credential"
	"github.com/toolwell/toolwell/internal/store"
)

// Role is what a token opens.
type Role string

// The roles.
const (
	RoleAdmin    Role = "admin"
	RoleMember   Role = "member"    // on a team server: it can find and call tools, and sign in as itself
	RoleCallOnly Role = "call-only" // on a personal install: it can find and call tools, and change nothing
)

func (r Role) secret() string { return "token/" + string(r) }

func (a *Admin) loadTokens(ctx context.Context) error {
	for _, role := range []Role{RoleAdmin, RoleCallOnly} {
		token, err := a.readOwn(ctx, role.secret())
		if a.setToken(role, string(token)); err == nil && token == nil {
			_, err = a.RotateToken(ctx, role)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Token returns a token for the HTTP port.
func (a *Admin) Token(role Role) string {
	token, _ := a.ownTokens.Load(role)
	return token.(string)
}

// RotateToken replaces a token. The old one stops working at once.
func (a *Admin) RotateToken(ctx context.Context, role Role) (string, error) {
	token := credential.NewToken()
	err := a.change(ctx, func(ctx context.Context, tx *store.Workspace) error {
		return tx.PutSecret(ctx, a.seal(role.secret(), []byte(token), grant{}))
	}, func() { a.setToken(role, token) })
	return token, err
}

// setToken keeps the token from agents too: one that can read files might find it in a client's config.
func (a *Admin) setToken(role Role, token string) {
	a.pool.Redactor.Keep(role.secret(), token)
	a.ownTokens.Store(role, token)
}
