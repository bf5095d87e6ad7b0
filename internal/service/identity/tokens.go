package identity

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
	"github.com/toolwell/toolwell/internal/search"
	"github.com/toolwell/toolwell/internal/state/workspace"
	"github.com/toolwell/toolwell/internal/tool"
)

const tokenPrefix = "tw_"

// workspaceOf names the workspace that a token claims to belong to.
func workspaceOf(token string) string {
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

// CreateToken makes a token. Its text is returned only this once.
func (d *Directory) CreateToken(ctx context.Context, token apitypes.UserToken) (_ apitypes.UserToken, text string, err error) {
	text = tokenPrefix + d.workspace.Name() + "_" + rand.Text() + rand.Text()
	token.ID, token.Created = strings.ToLower(rand.Text()[:10]), workspace.Now()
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
	return token, text, d.workspace.Change(ctx, func(tx *workspace.Tx) error {
		if err := tx.CheckUser(token.User); err != nil {
			return err
		}
		for _, name := range token.Integrations {
			if tx.Integrations[name] == nil {
				return tool.NoSuch("integration", name, search.Nearest(name, maps.Keys(tx.Integrations), 3), "`toolwell list` shows them all")
			}
		}
		return tx.PutToken(hashOf(text), token)
	})
}

// Tokens returns all users' tokens, the oldest first.
func (d *Directory) Tokens() []apitypes.UserToken {
	return slices.SortedFunc(maps.Values(d.workspace.State().Tokens), func(a, b apitypes.UserToken) int { return a.Created.Compare(b.Created) })
}

// RevokeToken deletes a token by its id.
func (d *Directory) RevokeToken(ctx context.Context, id string) error {
	return d.workspace.Change(ctx, func(tx *workspace.Tx) error {
		for hash, token := range tx.Tokens {
			if token.ID == id {
				return tx.DeleteToken(hash)
			}
		}
		return tool.Errorf(tool.NotFound, "no token has that id; `toolwell token list` shows the ids") // the id is not repeated: it may be the token itself
	})
}

// roleOf returns the role of a token, expired or not, by its hash. An unknown token has none.
func (d *Directory) roleOf(hash string) tool.Role {
	s := d.workspace.State()
	token, known := s.Tokens[hash]
	if known && (token.ReadOnly || token.Integrations != nil) {
		return tool.RoleMember
	}
	return s.Users[token.User].Role
}

// spender returns a function that counts a token's calls against its limits, or nil if it has none.
func (d *Directory) spender(token apitypes.UserToken) func(context.Context) error {
	if token.RateLimit == 0 && token.DailyBudget == 0 {
		return nil
	}
	return func(ctx context.Context) error {
		at := time.Now()
		spent, dayIsFull, err := d.store.Spend(ctx, token.ID, at, cmp.Or(int64(token.RateLimit), math.MaxInt64), cmp.Or(int64(token.DailyBudget), math.MaxInt64))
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
