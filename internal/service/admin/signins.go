package admin

import (
	"context"
	"net/url"
	"strings"

	"github.com/toolwell/toolwell/internal/apitypes"
	"github.com/toolwell/toolwell/internal/protocol/oauth"
	"github.com/toolwell/toolwell/internal/state/catalog"
	"github.com/toolwell/toolwell/internal/tool"
)

// SignIns signs users in to upstreams with OAuth.
type SignIns struct {
	base
	integrations *Integrations
}

// Reread catches up with a sign-in that another replica has stored or, with no account, with all.
func (a *SignIns) Reread(account string) {
	a.workspace.Accounts.Reread(account)
	if name, _, _ := strings.Cut(account, "/"); name != "" {
		if signedIn, _ := a.workspace.Accounts.SignedIn(account); signedIn {
			a.pool.ClearFailures(name)
		}
	}
}

// signedIn reports whether a caller has a token for an integration. If that waits for a sign-in, the error says so.
func (a base) signedIn(caller *tool.Caller, in *catalog.Integration) (bool, error) {
	if !oauth.Applies(in.Type, in.Endpoint) {
		return false, nil
	}
	return a.workspace.Accounts.SignedIn(in.Account(caller.Name))
}

// DiscoverProvider looks up the OAuth provider of an integration that is not added yet.
func (a *SignIns) DiscoverProvider(ctx context.Context, caller *tool.Caller, definition tool.Integration) (oauth.Provider, error) {
	if err := a.permit(caller, definition); err != nil {
		return oauth.Provider{}, err
	}
	definition.Type = candidates(definition)[0]
	in := unsaved(definition)
	endpoint, err := a.pool.Expand(in, caller)
	if err != nil {
		return oauth.Provider{}, err
	}
	return oauth.Discover(ctx, in.Type, endpoint, a.pool.ProviderHTTP(in, endpoint))
}

func (a *SignIns) findOAuth(caller *tool.Caller, name string) (*catalog.Integration, error) {
	in, err := a.findFor(caller, name)
	if err == nil && !caller.IsAdmin() && !in.PerUser {
		return nil, tool.Errorf(tool.Denied, "%s has one sign-in for the whole workspace, which an admin makes", name)
	}
	if err == nil && !oauth.Applies(in.Type, in.Endpoint) {
		err = tool.Errorf(tool.Conflict, "%s does not use OAuth, which is for MCP servers at a URL that have no other credential, and for what is added with --oauth2", name)
	}
	return in, err
}

// Begin begins a sign-in. Once that succeeds, the integration is listed as its user sees it.
func (a *SignIns) Begin(ctx context.Context, caller *tool.Caller, name, redirectURI string) (apitypes.Login, error) {
	in, err := a.findOAuth(caller, name)
	if err != nil {
		return apitypes.Login{}, err
	}
	client, err := a.pool.OAuthClient(in, caller)
	if err != nil {
		return apitypes.Login{}, about(name, err)
	}
	a.pool.RememberVariablesOf(in, caller) // the browser's redirect brings none
	login, err := client.Login(ctx, redirectURI)
	if err != nil {
		return apitypes.Login{}, about(name, err)
	} else if login == nil {
		a.afterLogin(ctx, caller, in)
		return apitypes.Login{Done: true}, nil
	}
	return apitypes.Login{URL: login.URL, State: login.State, RedirectURI: redirectURI, ExpiresAt: login.Expiry, ClientID: in.Endpoint.Auth.OAuth.ClientID}, nil
}

func (a *SignIns) afterLogin(ctx context.Context, caller *tool.Caller, in *catalog.Integration) {
	a.pool.Reset(in.Account(caller.Name))
	if !in.Type.IsAPI() || in.Listing == nil {
		_, _ = a.integrations.Sync(context.WithoutCancel(ctx), caller, in.Name) // a failure shows in its status
	}
}

// WorkspaceOfLogin names the workspace that a sign-in's state claims to be for.
func WorkspaceOfLogin(state string) string {
	workspace, _, _ := oauth.Addressee(state)
	return workspace
}

// ErrNoLogin is the answer to a state that is not that of a waiting sign-in.
var ErrNoLogin = oauth.ErrNoLogin

// Finish takes the query of a provider's redirect, and names the integration, if it is for one.
// Without the right state it tells nothing, since anybody can send a redirect. Where each user signs
// in as themselves, the caller becomes the one who began it.
func (a *SignIns) Finish(ctx context.Context, caller *tool.Caller, query url.Values) (name string, err error) {
	state := query.Get("state")
	_, name, user := oauth.Addressee(state)
	in := a.snapshot().Integration(name)
	if in == nil || !a.workspace.Accounts.Expects(in.Account(user), state) {
		return "", ErrNoLogin
	}
	if in.PerUser {
		caller.Name = user
	}
	client, err := a.pool.OAuthClient(in, caller)
	if err == nil {
		err = client.Finish(query, func() { a.afterLogin(ctx, caller, in) })
	}
	return in.Name, about(in.Name, err)
}

// Await returns when an integration's sign-in has ended. With no state it does not wait.
func (a *SignIns) Await(ctx context.Context, caller *tool.Caller, name, state string) (apitypes.Integration, error) {
	in, err := a.findOAuth(caller, name)
	if err != nil {
		return apitypes.Integration{}, err
	}
	if state != "" {
		if err := a.workspace.Accounts.Await(ctx, in.Account(caller.Name), state); err != nil {
			return apitypes.Integration{}, about(name, err)
		}
	}
	if err := a.workspace.CatchUp(ctx); err != nil { // another replica may have got the redirect, and listed it
		return apitypes.Integration{}, err
	}
	a.Reread(in.Account(caller.Name))
	return a.integrations.Status(caller, name)
}

// Logout deletes an integration's tokens and registered client, and ends its sessions. Its tools stay listed.
func (a *SignIns) Logout(caller *tool.Caller, name string) (apitypes.Integration, error) {
	in, err := a.findOAuth(caller, name)
	if err != nil {
		return apitypes.Integration{}, err
	}
	if err := a.workspace.Accounts.Logout(in.Account(caller.Name)); err != nil {
		return apitypes.Integration{}, about(name, err)
	}
	a.pool.Reset(in.Account(caller.Name))
	return a.integrations.Status(caller, name)
}
