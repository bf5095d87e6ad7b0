package admin

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/toolwell/toolwell/internal/apitypes"
	"github.com/toolwell/toolwell/internal/guard/redact"
	"github.com/toolwell/toolwell/internal/protocol/llm"
	"github.com/toolwell/toolwell/internal/search"
	"github.com/toolwell/toolwell/internal/store"
	"github.com/toolwell/toolwell/internal/tool"
)

// grant says who may use a secret.
type grant struct {
	owner  string
	shared []string
}

func (g grant) covers(user string) bool {
	return g.owner == user || slices.Contains(g.shared, user) || slices.Contains(g.shared, apitypes.Everyone)
}

// mayUse reports whether a secret is stored, and a caller may name it.
func (s *state) mayUse(caller *tool.Caller, secret string) bool {
	g, stored := s.grants[secret]
	return stored && (caller.IsOperator() || g.covers(caller.Name))
}

// checkUse says why a caller may not name a secret.
func (s *state) checkUse(caller *tool.Caller, secret string) error {
	shown := redact.New(tool.Endpoint{Args: []string{secret}}, nil)(secret) // it may be the value, written by mistake
	if g, stored := s.grants[secret]; !stored {
		return tool.Errorf(tool.NotFound, "there is no secret named %s: store it with `toolwell secret set %[1]s`", shown)
	} else if !s.mayUse(caller, secret) {
		return tool.Errorf(tool.Denied, "the secret %s belongs to %s, who can let you use it with `toolwell secret share %[1]s %[3]s`", shown, g.owner, caller.Name)
	}
	return nil
}

// readOwn returns one of Toolwell's own values in the clear, or nil if there is none.
func (a *Admin) readOwn(ctx context.Context, name string) ([]byte, error) {
	sealed, err := a.store.Secret(ctx, name)
	if sealed == nil || err != nil {
		return nil, err
	}
	return a.unseal(sealed, "secret", name)
}

func (a *Admin) seal(name string, value []byte, g grant) store.SealedSecret {
	return store.SealedSecret{Name: name, Owner: g.owner, Shared: strings.Join(g.shared, " "), Sealed: a.key.Seal(value, a.place("secret", name))}
}

// Secrets lists those that a caller can use, by name.
func (a *Admin) Secrets(caller *tool.Caller) (all []apitypes.Secret) {
	s := a.published.Load()
	for _, name := range slices.Sorted(maps.Keys(s.grants)) {
		if s.mayUse(caller, name) {
			all = append(all, a.secretOf(s, name))
		}
	}
	return all
}

func (a *Admin) secretOf(s *state, name string) apitypes.Secret {
	secret := apitypes.Secret{Name: name, UsedBy: slices.Sorted(maps.Keys(s.usersOf(name)))}
	if a.team {
		secret.Owner, secret.SharedWith = s.grants[name].owner, s.grants[name].shared
	}
	return secret
}

// usersOf returns what uses a secret, each with its owner.
func (s *state) usersOf(secret string) map[string]string {
	users := map[string]string{}
	for _, in := range s.integrations {
		if slices.Contains(in.Secrets, secret) {
			users[in.Name] = in.Owner
		}
	}
	for _, provider := range s.config.Providers {
		if provider.Secret == secret {
			users["provider/"+provider.Name] = provider.Owner
		}
	}
	for _, model := range []llm.Model{s.config.Settings.Model, s.config.Settings.Embeddings} {
		// Of two owners, the one to keep is one who may not use it.
		if other := users["settings"]; model.Secret == secret && (other == "" || other == Operator || s.grants[secret].covers(other)) {
			users["settings"] = cmp.Or(model.Owner, Operator)
		}
	}
	return users
}

// checkOwner says why a caller may not change a secret.
func (s *state) checkOwner(caller *tool.Caller, name string) error {
	if g, stored := s.grants[name]; !stored {
		names := slices.DeleteFunc(slices.Sorted(maps.Keys(s.grants)), func(other string) bool { return !s.mayUse(caller, other) })
		return tool.NoSuch("secret", name, search.Nearest(name, slices.Values(names), 3), "`toolwell secret list` shows them all")
	} else if !caller.IsOperator() && g.owner != caller.Name {
		return tool.Errorf(tool.Denied, "the secret %s belongs to %s; ask them, or use another name", name, g.owner)
	}
	return nil
}

// SetSecret stores a value. The upstreams that use it get the new one at their next call.
func (a *Admin) SetSecret(ctx context.Context, caller *tool.Caller, name, value string) (secret apitypes.Secret, err error) {
	if err := tool.CheckSecretName(name); err != nil {
		return secret, err
	}
	if value == "" || len(value) > apitypes.MaxSecret {
		return secret, tool.Errorf(tool.Invalid, "the value of a secret cannot be empty, or over %d KiB", apitypes.MaxSecret>>10)
	}
	err = a.change(ctx, func(ctx context.Context, tx *store.Workspace) error {
		if _, stored := a.grants[name]; !stored {
			a.grants[name] = grant{owner: caller.Name}
			// What named an earlier secret of this name must not be handed this one.
			if user := a.uncovered(name); user != "" && a.team && !caller.IsOperator() {
				return tool.Errorf(tool.Conflict, "%s, which is not yours, still names a deleted secret %s; use another name", user, name)
			}
		} else if err := a.checkOwner(caller, name); err != nil {
			return err
		}
		a.config.Secrets[name], secret = value, a.secretOf(&a.state, name)
		return tx.PutSecret(ctx, a.seal(name, []byte(value), a.grants[name]))
	})
	return secret, err
}

// uncovered names something that uses a secret although its owner may not.
func (s *state) uncovered(secret string) string {
	for user, owner := range s.usersOf(secret) {
		if owner != Operator && !s.grants[secret].covers(owner) {
			return user
		}
	}
	return ""
}

// ShareSecret sets who else may use a secret.
func (a *Admin) ShareSecret(ctx context.Context, caller *tool.Caller, name string, with []string) (secret apitypes.Secret, err error) {
	err = a.change(ctx, func(ctx context.Context, tx *store.Workspace) error {
		if err := a.checkOwner(caller, name); err != nil {
			return err
		}
		for _, user := range with {
			if err := a.checkUser(user); err != nil && user != apitypes.Everyone {
				return err
			}
		}
		a.grants[name] = grant{a.grants[name].owner, slices.Compact(slices.Sorted(slices.Values(with)))}
		if user := a.uncovered(name); user != "" {
			return tool.Errorf(tool.Conflict, "%s uses %s, and its owner would no longer be allowed to; remove that first", user, name)
		}
		secret = a.secretOf(&a.state, name)
		return tx.PutSecret(ctx, a.seal(name, []byte(a.config.Secrets[name]), a.grants[name]))
	})
	return secret, err
}

// DeleteSecret deletes a secret. One that is in use is deleted only by force.
func (a *Admin) DeleteSecret(ctx context.Context, caller *tool.Caller, name string, force bool) error {
	return a.change(ctx, func(ctx context.Context, tx *store.Workspace) error {
		if err := a.checkOwner(caller, name); err != nil {
			return err
		}
		if users := a.secretOf(&a.state, name).UsedBy; len(users) > 0 && !force {
			return tool.Errorf(tool.Conflict, "%s is used by %s, which would stop working; --force deletes it all the same", name, strings.Join(users, ", "))
		}
		delete(a.config.Secrets, name)
		delete(a.grants, name)
		return tx.DeleteSecret(ctx, name)
	})
}
