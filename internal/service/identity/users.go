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
	"github.com/toolwell/toolwell/internal/tool"
)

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
