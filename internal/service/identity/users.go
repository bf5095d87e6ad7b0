// Package identity knows who may use a workspace: its users and their tokens, a personal install's
// own tokens, and a company's identity provider. It turns a request's token into a principal.
package identity

import (
	"cmp"
	"context"
	"maps"
	"regexp"
	"slices"
	"sync"

	"github.com/toolwell/toolwell/internal/apitypes"
	"github.com/toolwell/toolwell/internal/state/workspace"
	"github.com/toolwell/toolwell/internal/store"
	"github.com/toolwell/toolwell/internal/tool"
)

// Directory holds the users and tokens of one workspace.
type Directory struct {
	workspace *workspace.Workspace
	// store counts the calls of tokens that have limits.
	store *store.Workspace
}

// Open returns a workspace's directory. On a personal install it makes the tokens that are missing.
func Open(ctx context.Context, w *workspace.Workspace, stored *store.Workspace) (*Directory, error) {
	d := &Directory{workspace: w, store: stored}
	for _, role := range workspace.OwnRoles {
		if w.Team || d.OwnToken(role) != "" {
			continue
		}
		if _, err := d.RotateOwnToken(ctx, role); err != nil {
			return nil, err
		}
	}
	return d, nil
}

// Workspace returns the name of the directory's workspace.
func (d *Directory) Workspace() string { return d.workspace.Name() }

var validUser = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\w][\w.@+|:'-]{0,127}$`) })

func checkUserName(name string) error {
	if !validUser().MatchString(name) || name == tool.OperatorName {
		return tool.Errorf(tool.Invalid, "%.200q cannot be a user's name: give an email address, or up to 128 letters, digits, dots and dashes, other than %q", name, tool.OperatorName)
	}
	return nil
}

// Users returns all users, by name.
func (d *Directory) Users() []apitypes.User {
	return slices.SortedFunc(maps.Values(d.workspace.State().Users), func(a, b apitypes.User) int { return cmp.Compare(a.Name, b.Name) })
}

// PutUser adds a user, or changes their role.
func (d *Directory) PutUser(ctx context.Context, name string, role tool.Role) (user apitypes.User, err error) {
	if role != tool.RoleAdmin && role != tool.RoleMember {
		return user, tool.Errorf(tool.Invalid, "the role is %s or %s", tool.RoleAdmin, tool.RoleMember)
	}
	if err := checkUserName(name); err != nil {
		return user, err
	}
	err = d.workspace.Change(ctx, func(tx *workspace.Tx) error {
		user = apitypes.User{Name: name, Role: role, Added: cmp.Or(tx.Users[name].Added, workspace.Now())}
		return tx.PutUser(user)
	})
	return user, err
}

// RemoveUser deletes a user with their tokens and sign-ins. What they have configured stays.
func (d *Directory) RemoveUser(ctx context.Context, name string) error {
	return d.workspace.Change(ctx, func(tx *workspace.Tx) error {
		if err := tx.CheckUser(name); err != nil {
			return err
		}
		return tx.DeleteUser(name)
	})
}
