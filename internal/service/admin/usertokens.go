package admin

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/toolwell/toolwell/internal/apitypes"
	"github.com/toolwell/toolwell/internal/store"
	"github.com/toolwell/toolwell/internal/tool"
)

const tokenPrefix = "tw_"

// WorkspaceOf names the workspace that a token claims to belong to.
func WorkspaceOf(token string) string {
	rest, ours := strings.CutPrefix(token, tokenPrefix)
	if name := rest[:max(0, strings.LastIndex(rest, "_"))]; ours && tool.CheckName(name) == nil {
		return name
	}
	return ""
}

// A token is random enough that a plain hash protects it.
func hashOf(token string) string {
	sum := sha256.Sum256([]byte(token))
	return hex.EncodeToString(sum[:])
}

// CreateToken makes a token. Its text is returned now, and never again.
func (a *Admin) CreateToken(ctx context.Context, token apitypes.UserToken) (_ apitypes.UserToken, text string, err error) {
	text = tokenPrefix + a.store.Name + "_" + rand.Text() + rand.Text()
	token.ID, token.Created = strings.ToLower(rand.Text()[:10]), now()
	switch {
	case token.RateLimit < 0 || token.DailyBudget < 0:
		return token, "", tool.Errorf(tool.Invalid, "a limit is a number of calls, or 0 for none")
	case !token.Expires.IsZero() && token.Expires.Before(token.Created):
		return token, "", tool.Errorf(tool.Invalid, "the expiry is in the past")
	case len(token.Label) > 200:
		return token, "", tool.Errorf(tool.Invalid, "a label has at most 200 bytes")
	case len(token.Integrations) == 0:
		token.Integrations = nil
	}
	return token, text, a.change(ctx, func(ctx context.Context, tx *store.Workspace) error {
		if err := a.checkUser(token.User); err != nil {
			return err
		}
		for _, name := range token.Integrations {
			if _, err := a.find(name); err != nil {
				return err
			}
		}
		return keep(ctx, tx, kindToken, a.tokens, hashOf(text), token)
	})
}

// Tokens returns them all, the oldest first.
func (a *Admin) Tokens() []apitypes.UserToken {
	return slices.SortedFunc(maps.Values(a.published.Load().tokens), func(a, b apitypes.UserToken) int { return a.Created.Compare(b.Created) })
}

// RevokeToken deletes a token by its id.
func (a *Admin) RevokeToken(ctx context.Context, id string) error {
	return a.change(ctx, func(ctx context.Context, tx *store.Workspace) error {
		for hash, token := range a.tokens {
			if token.ID == id {
				return drop(ctx, tx, kindToken, a.tokens, hash)
			}
		}
		return tool.Errorf(tool.NotFound, "no token has that id; `toolwell token list` shows the ids") // it may be the token itself
	})
}

// Holder finds a token, expired or not, with the role that it has. It touches no database.
func (a *Admin) Holder(text string) (token apitypes.UserToken, role tool.Role, known bool) {
	s := a.published.Load()
	token, known = s.tokens[hashOf(text)]
	if role = s.users[token.User].Role; token.ReadOnly || token.Integrations != nil {
		role = tool.RoleMember
	}
	return token, role, known
}

// Spender returns what counts a token's calls against its limits, or nil if it has none.
func (a *Admin) Spender(token apitypes.UserToken) func(context.Context) error {
	if token.RateLimit == 0 && token.DailyBudget == 0 {
		return nil
	}
	return func(ctx context.Context) error {
		at := time.Now()
		spent, dayIsFull, err := a.store.Spend(ctx, token.ID, at, cmp.Or(int64(token.RateLimit), math.MaxInt64), cmp.Or(int64(token.DailyBudget), math.MaxInt64))
		if err != nil {
			return tool.Errorf(tool.NoDatabase, "the call was not sent, since the database that counts this token's calls cannot be reached; try again")
		} else if spent {
			return nil
		}
		what, limit, period := "rate limit of %d calls a minute", token.RateLimit, time.Minute
		if dayIsFull {
			what, limit, period = "budget of %d calls a day", token.DailyBudget, 24*time.Hour
		}
		wait := at.Truncate(period).Add(period + time.Second).Sub(at).Truncate(time.Second)
		failure := tool.Errorf(tool.Limited, "the call was not sent: this token has reached its "+what+"; try again in %s", limit, wait)
		failure.RetryAfter = wait
		return failure
	}
}
