package admin

import (
	"context"
	"net/url"
	"strings"

	"github.com/toolwell/toolwell/internal/apitypes"
	"github.com/toolwell/toolwell/internal/protocol/oauth"
	"github.com/toolwell/toolwell/internal/state/catalog"
	"github.com/toolwell/toolwell/internal/store"
	"github.com/toolwell/toolwell/internal/tool"
)

// signIns keeps each integration's sign-in among the secrets, under a name that no user can choose.
type signIns struct{ *Admin }

const signInPrefix = "oauth/"

func (s signIns) Read(ctx context.Context, account string) ([]byte, error) {
	return s.readOwn(ctx, signInPrefix+account)
}

func (s signIns) Write(ctx context.Context, account string, value []byte) error {
	err := s.store.PutSecret(ctx, s.seal(signInPrefix+account, value, grant{}))
	if err == nil {
		_ = s.store.Announce(ctx, account) // a replica that misses it reads again when its token is refused
	}
	return err
}

func (s signIns) Lock(ctx context.Context, account string) (unlock func(), err error) {
	ctx, cancel := context.WithTimeout(ctx, 2*storeTimeout)
	defer cancel()
	return s.store.Lock(ctx, signInPrefix+account)
}

func deleteSignIns(ctx context.Context, workspace *store.Workspace, integration string) error {
	return workspace.DeleteSecrets(ctx, signInPrefix+integration)
}

// RereadSignIn catches up with a sign-in that another replica has stored or, with no account, with all.
func (a *Admin) RereadSignIn(account string) {
	a.pool.Accounts.Reread(account)
	if name, _, _ := strings.Cut(account, "/"); name != "" {
		if signedIn, _ := a.pool.Accounts.SignedIn(account); signedIn {
			a.pool.Forgive(name)
		}
	}
}

// signedIn reports whether a caller has a token for an integration. If that waits for a sign-in, the error says so.
func (a *Admin) signedIn(caller *tool.Caller, in *catalog.Integration) (bool, error) {
	if !oauth.Applies(in.Type, in.Endpoint) {
		return false, nil
	}
	return a.pool.Accounts.SignedIn(in.Account(caller.Name))
}

// checkOAuth tries the client of an integration that is about to be added, since a spec is listed without it.
func (a *Admin) checkOAuth(ctx context.Context, caller *tool.Caller, definition tool.Integration, listing *tool.Listing) error {
	if definition.Endpoint.Auth.Scheme != tool.OAuth2 {
		return nil
	}
	if listing != nil {
		definition.Endpoint.Origins = listing.Origins
	}
	client, err := a.pool.OAuthClient(unsaved(definition), caller)
	if err == nil {
		err = client.Prepare(ctx)
	}
	return about(definition.Name, err)
}

// about names the integration in an error.
func about(name string, err error) error {
	if err == nil {
		return nil
	}
	return tool.Errorf(tool.AsError(err).Code, "%s: %v", name, err)
}

// Provider is where and how an integration gets its tokens.
type Provider = oauth.Provider

// DiscoverProvider looks up the OAuth provider of an integration that is not added yet.
func (a *Admin) DiscoverProvider(ctx context.Context, caller *tool.Caller, definition tool.Integration) (Provider, error) {
	if err := a.permit(caller, definition); err != nil {
		return Provider{}, err
	}
	definition.Type = candidates(definition)[0]
	in := unsaved(definition)
	endpoint, err := a.pool.Expand(in, caller)
	if err != nil {
		return Provider{}, err
	}
	return oauth.Discover(ctx, in.Type, endpoint, a.pool.ProviderHTTP(in, endpoint))
}

func (a *Admin) findOAuth(caller *tool.Caller, name string) (*catalog.Integration, error) {
	in, err := a.findFor(caller, name)
	if err == nil && !caller.IsAdmin() && !in.PerUser {
		return nil, tool.Errorf(tool.Denied, "%s has one sign-in for the whole workspace, which an admin makes", name)
	}
	if err == nil && !oauth.Applies(in.Type, in.Endpoint) {
		err = tool.Errorf(tool.Conflict, "%s does not use OAuth, which is for MCP servers at a URL that have no other credential, and for what is added with --oauth2", name)
	}
	return in, err
}

// BeginLogin begins a sign-in. Once that succeeds, the integration is listed as its user sees it.
func (a *Admin) BeginLogin(ctx context.Context, caller *tool.Caller, name, redirectURI string) (apitypes.Login, error) {
	in, err := a.findOAuth(caller, name)
	if err != nil {
		return apitypes.Login{}, err
	}
	client, err := a.pool.OAuthClient(in, caller)
	if err != nil {
		return apitypes.Login{}, about(name, err)
	}
	login, err := client.Login(ctx, redirectURI)
	if err != nil {
		return apitypes.Login{}, about(name, err)
	} else if login == nil {
		a.afterLogin(ctx, caller, in)
		return apitypes.Login{Done: true}, nil
	}
	return apitypes.Login{URL: login.URL, State: login.State, RedirectURI: redirectURI, ExpiresAt: login.Expiry, ClientID: in.Endpoint.Auth.OAuth.ClientID}, nil
}

func (a *Admin) afterLogin(ctx context.Context, caller *tool.Caller, in *catalog.Integration) {
	a.pool.Reset(in.Account(caller.Name))
	if !in.Type.IsAPI() || in.Listing == nil {
		_, _ = a.Sync(context.WithoutCancel(ctx), caller, in.Name) // a failure shows in its status
	}
}

// WorkspaceOfLogin names the workspace that a sign-in's state claims to be for.
func WorkspaceOfLogin(state string) string {
	workspace, _, _ := oauth.Addressee(state)
	return workspace
}

// ErrNoLogin is the answer to a state that is not that of a waiting sign-in.
var ErrNoLogin = oauth.ErrNoLogin

// FinishLogin takes the query of a provider's redirect, and names the integration, if it is for one.
// Without the right state it tells nothing, since anybody can send a redirect. Where each user signs
// in as themselves, the caller becomes the one who began it.
func (a *Admin) FinishLogin(ctx context.Context, caller *tool.Caller, query url.Values) (name string, err error) {
	state := query.Get("state")
	_, name, user := oauth.Addressee(state)
	in := a.live.Load().Integration(name)
	if in == nil || !a.pool.Accounts.Expects(in.Account(user), state) {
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

// AwaitLogin returns when an integration's sign-in has ended. With no state it does not wait.
func (a *Admin) AwaitLogin(ctx context.Context, caller *tool.Caller, name, state string) (apitypes.Integration, error) {
	in, err := a.findOAuth(caller, name)
	if err != nil {
		return apitypes.Integration{}, err
	}
	if state != "" {
		if err := a.pool.Accounts.Await(ctx, in.Account(caller.Name), state); err != nil {
			return apitypes.Integration{}, about(name, err)
		}
	}
	if err := a.CatchUp(ctx); err != nil { // another replica may have got the redirect, and listed it
		return apitypes.Integration{}, err
	}
	a.RereadSignIn(in.Account(caller.Name))
	return a.Status(caller, name)
}

// Logout deletes an integration's tokens and registered client, and ends its sessions. Its tools stay listed.
func (a *Admin) Logout(caller *tool.Caller, name string) (apitypes.Integration, error) {
	in, err := a.findOAuth(caller, name)
	if err != nil {
		return apitypes.Integration{}, err
	}
	if err := a.pool.Accounts.Logout(in.Account(caller.Name)); err != nil {
		return apitypes.Integration{}, about(name, err)
	}
	a.pool.Reset(in.Account(caller.Name))
	return a.Status(caller, name)
}

func unsaved(definition tool.Integration) *catalog.Integration {
	return catalog.NewIntegration(catalog.Parts{Integration: definition}, nil, nil, nil)
}
