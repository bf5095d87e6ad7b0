package admin

import (
	"cmp"
	"context"
	"maps"
	"regexp"
	"slices"
	"sync"
	"time"

	"github.com/toolwell/toolwell/internal/apitypes"
	"github.com/toolwell/toolwell/internal/search"
	"github.com/toolwell/toolwell/internal/store"
	"github.com/toolwell/toolwell/internal/tool"
)

// Operator is the caller's name for whoever holds a team server's own token.
const Operator = "operator"

var validUser = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\w][\w.@+|:'-]{0,127}$`) })

// CheckUserName says why a name cannot be a user's.
func CheckUserName(name string) error {
	if !validUser().MatchString(name) || name == Operator {
		return tool.Errorf(tool.Invalid, "%.200q cannot be a user's name: give an email address, or up to 128 letters, digits, dots and dashes, other than %q", name, Operator)
	}
	return nil
}

func (s *state) checkUser(name string) error {
	if _, known := s.users[name]; !known {
		return tool.NoSuch("user", name, search.Nearest(name, maps.Keys(s.users), 3), "`toolwell user add NAME --role member` adds one")
	}
	return nil
}

// User finds a user.
func (a *Admin) User(name string) (user apitypes.User, known bool) {
	user, known = a.published.Load().users[name]
	return user, known
}

// Users returns them all, by name.
func (a *Admin) Users() []apitypes.User {
	return slices.SortedFunc(maps.Values(a.published.Load().users), func(a, b apitypes.User) int { return cmp.Compare(a.Name, b.Name) })
}

// PutUser adds a user, or changes their role.
func (a *Admin) PutUser(ctx context.Context, name string, role tool.Role) (user apitypes.User, err error) {
	if role != tool.RoleAdmin && role != tool.RoleMember {
		return user, tool.Errorf(tool.Invalid, "the role is %s or %s", tool.RoleAdmin, tool.RoleMember)
	}
	if err := CheckUserName(name); err != nil {
		return user, err
	}
	err = a.change(ctx, func(ctx context.Context, tx *store.Workspace) error {
		user = apitypes.User{Name: name, Role: role, Added: cmp.Or(a.users[name].Added, now())}
		return keep(ctx, tx, kindUser, a.users, name, user)
	})
	return user, err
}

func now() time.Time { return time.Now().UTC().Truncate(time.Millisecond) }

// RemoveUser deletes a user with their tokens and sign-ins. What they have configured stays.
func (a *Admin) RemoveUser(ctx context.Context, name string) error {
	return a.change(ctx, func(ctx context.Context, tx *store.Workspace) error {
		err := a.checkUser(name)
		for hash, token := range a.tokens {
			if err == nil && token.User == name {
				err = drop(ctx, tx, kindToken, a.tokens, hash)
			}
		}
		for _, in := range a.integrations {
			if err == nil && in.PerUser {
				err = tx.DeleteSecret(ctx, signInPrefix+in.Account(name))
			}
		}
		if err != nil {
			return err
		}
		return drop(ctx, tx, kindUser, a.users, name)
	})
}
