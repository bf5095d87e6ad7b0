package admin

import (
	"context"

	"github.com/toolwell/toolwell/internal/state/credential"
	"github.com/toolwell/toolwell/internal/store"
	"github.com/toolwell/toolwell/internal/tool"
)

func secretOfToken(r tool.Role) string { return "token/" + string(r) }

func (a *Admin) loadTokens(ctx context.Context) error {
	for _, role := range []tool.Role{tool.RoleAdmin, tool.RoleCallOnly} {
		token, err := a.readOwn(ctx, secretOfToken(role))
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
func (a *Admin) Token(role tool.Role) string {
	token, _ := a.ownTokens.Load(role)
	return token.(string)
}

// RotateToken replaces a token. The old one stops working at once.
func (a *Admin) RotateToken(ctx context.Context, role tool.Role) (string, error) {
	token := credential.NewToken()
	err := a.change(ctx, func(ctx context.Context, tx *store.Workspace) error {
		return tx.PutSecret(ctx, a.seal(secretOfToken(role), []byte(token), grant{}))
	}, func() { a.setToken(role, token) })
	return token, err
}

// setToken keeps the token from agents too: one that can read files might find it in a client's config.
func (a *Admin) setToken(role tool.Role, token string) {
	a.pool.Redactor.Keep(secretOfToken(role), token)
	a.ownTokens.Store(role, token)
}
