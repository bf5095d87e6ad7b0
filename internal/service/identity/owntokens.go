package identity

import (
	"context"

	"github.com/toolwell/toolwell/internal/state/credential"
	"github.com/toolwell/toolwell/internal/state/workspace"
	"github.com/toolwell/toolwell/internal/tool"
)

// OwnToken returns the token for a personal install's HTTP port, for the admin or the call-only role.
func (d *Directory) OwnToken(role tool.Role) string { return d.workspace.State().OwnTokens[role] }

// RotateOwnToken replaces one of a personal install's tokens. The old token stops working at once.
func (d *Directory) RotateOwnToken(ctx context.Context, role tool.Role) (string, error) {
	token := credential.NewToken()
	return token, d.workspace.Change(ctx, func(tx *workspace.Tx) error { return tx.PutOwnToken(role, token) })
}
