package oauth

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/base64"
	"net/url"
	"slices"
	"strings"
	"time"

	"golang.org/x/oauth2"

	"github.com/toolwell/toolwell/internal/rawjson"
	"github.com/toolwell/toolwell/internal/tool"
)

const (
	// loginLifetime is how long a sign-in's state is good for.
	loginLifetime = 10 * time.Minute
	// awaitPause is how often a wait reads the store, since any process may get the redirect.
	awaitPause    = 100 * time.Millisecond
	offlineAccess = "offline_access"
)

// Login is a sign-in that waits for the user's consent.
type Login struct {
	// URL is the page for the user to open; State comes back from it.
	URL, State string
	Expiry     time.Time
}

// attempt is the latest sign-in that was begun.
type attempt struct {
	State       string    `json:"state"`
	Expiry      time.Time `json:"expiry"`
	RedirectURI string    `json:"redirectUri,omitempty"`
	// Verifier is that of PKCE. It is taken out by the first redirect.
	Verifier string `json:"verifier,omitempty"`
	// Next lacks only its tokens.
	Next    state  `json:"next,omitzero"`
	Ended   bool   `json:"ended,omitzero"`
	Failure string `json:"failure,omitempty"`
}

func (a attempt) has(state string) bool {
	return state != "" && subtle.ConstantTimeCompare([]byte(a.State), []byte(state)) == 1
}

// Addressee says whom a sign-in's state claims to be for. The user is empty unless each signs in as themselves.
func Addressee(state string) (workspace, integration, user string) {
	_, encoded, _ := strings.Cut(state, ".")
	address, _ := base64.RawURLEncoding.DecodeString(encoded)
	workspace, account, _ := strings.Cut(string(address), "/")
	integration, user, _ = strings.Cut(account, "/")
	return workspace, integration, user
}

// ErrNoLogin is the answer to a state that is not, or no longer, that of a waiting sign-in.
var ErrNoLogin = tool.Errorf(tool.NotFound, "no sign-in is waiting for this: it was used already, is over 10 minutes old, or was replaced; `toolwell login NAME` begins one")

// provider finds the provider, and checks that the client can be used with it.
func (c *Client) provider(ctx context.Context, before state) (Provider, error) {
	if err := CheckOptions(c.given, c.endpoint.Auth.Token != ""); err != nil {
		return Provider{}, err
	}
	p, err := c.discover(ctx, c.account.heard.Load())
	if err != nil {
		return p, err
	}
	// The user's client belongs to one provider, and a server must not steer its secret to another.
	was := before.Provider.Issuer
	if c.given.ClientID != "" && was != "" && p.Issuer != "" && was != p.Issuer {
		return p, failf("the OAuth provider has changed from %.200s to %.200s; if your client is meant for that one too, run `toolwell logout %s` first",
			was, p.Issuer, c.account.name)
	}
	return p, c.checkClient(p)
}

// Prepare does all that can be done without the user: it finds the provider, and tries client credentials.
func (c *Client) Prepare(ctx context.Context) error {
	_, err := c.token(ctx)
	if err != nil && tool.AsError(err).Code == tool.NeedsAuth {
		return nil
	}
	return err
}

// Login begins a sign-in, in place of any that is waiting. The tokens in use stay until it succeeds.
// With client credentials that is at once, and it returns nil.
func (c *Client) Login(ctx context.Context, redirectURI string) (*Login, error) {
	if _, err := c.account.reload(); err != nil {
		return nil, err
	}
	before, _ := c.state() // it was just read
	p, err := c.provider(ctx, before)
	if err != nil {
		return nil, err
	}
	if p.Grant == ClientCredentials {
		return nil, c.account.inTurn(func() error {
			_, err := c.asItself(ctx, state{Binding: c.binding, Provider: p})
			return err
		})
	}
	if redirectURI == "" {
		return nil, tool.Errorf(tool.Invalid, "the daemon has no port for the browser to come back to; sign in with `toolwell login %s`", c.account.name)
	}
	if before.Provider.Issuer == p.Issuer {
		p.Scopes = union(before.Provider.Scopes, p.Scopes) // so that a step up loses nothing
	}
	if heard := c.account.heard.Load(); heard != nil && heard.stepUp {
		p.Scopes = union(p.Scopes, heard.scopes)
	}
	registered, err := c.registration(ctx, p, before, redirectURI)
	if err != nil {
		return nil, err
	}
	begun := attempt{
		State:  rand.Text() + "." + base64.RawURLEncoding.EncodeToString([]byte(c.account.Workspace+"/"+c.account.key)),
		Expiry: time.Now().Add(loginLifetime).Round(0), RedirectURI: redirectURI,
		Verifier: oauth2.GenerateVerifier(), Next: state{Binding: c.binding, Provider: p, Registered: registered},
	}
	if err := c.account.change(func(r *record) error { r.Login = begun; return nil }); err != nil {
		return nil, err
	}
	return &Login{URL: c.consentURL(begun), State: begun.State, Expiry: begun.Expiry}, nil
}

func (c *Client) consentURL(begun attempt) string {
	p := begun.Next.Provider
	options := []oauth2.AuthCodeOption{oauth2.S256ChallengeOption(begun.Verifier)}
	if p.Resource != "" {
		options = append(options, oauth2.SetAuthURLParam("resource", p.Resource))
	}
	if slices.Contains(p.Scopes, offlineAccess) && !strings.Contains(p.AuthorizeURL, "prompt=") {
		options = append(options, oauth2.SetAuthURLParam("prompt", "consent")) // OpenID Connect ignores the scope otherwise
	}
	config := oauth2.Config{
		ClientID: c.identity(begun.Next).ID, Endpoint: oauth2.Endpoint{AuthURL: p.AuthorizeURL}, RedirectURL: begun.RedirectURI, Scopes: p.Scopes,
	}
	return config.AuthCodeURL(begun.State, options...)
}

// Expects reports whether a state is that of an integration's latest sign-in.
func (a *Accounts) Expects(name, state string) bool {
	var r record // not through an account, since anybody can make up a name
	stored, _ := a.Store.Read(context.Background(), name)
	return rawjson.Unmarshal(stored, &r) == nil && r.Login.has(state)
}

// Finish takes the query of the provider's redirect. It works once, whatever the outcome. If it
// gets tokens, it calls signedIn before anybody who waits hears of them.
func (c *Client) Finish(query url.Values, signedIn func()) error {
	var begun attempt
	err := c.account.change(func(r *record) error {
		begun = r.Login
		if !begun.has(query.Get("state")) || begun.Verifier == "" || passed(begun.Expiry) || begun.Next.Binding != c.binding {
			return ErrNoLogin
		}
		r.Login = attempt{State: begun.State, Expiry: begun.Expiry}
		return nil
	})
	if err != nil {
		return err
	}
	amend := func(edit func(*record)) error {
		return c.account.change(func(r *record) error {
			if !r.Login.has(begun.State) {
				return errSuperseded
			}
			edit(r)
			return nil
		})
	}
	s, err := c.redeemCode(begun, query)
	if err == nil {
		err = amend(func(r *record) { r.State = s })
	}
	var failure string
	if err == nil {
		c.account.heard.Store(nil)
		signedIn()
	} else {
		failure = err.Error()
	}
	return cmp.Or(err, amend(func(r *record) { r.Login.Ended, r.Login.Failure = true, failure }))
}

func (c *Client) redeemCode(begun attempt, query url.Values) (state, error) {
	p, again := begun.Next.Provider, "`toolwell login "+c.account.name+"` tries again"
	switch {
	case p.Issuer != "" && (p.SendsIssuer || query.Has("iss")) && query.Get("iss") != p.Issuer:
		return state{}, failf("the redirect does not name %.200s as its issuer, so its code was not used; %s", p.Issuer, again)
	case query.Has("error"):
		return state{}, failf("the provider did not sign you in (%s); %s", reason(0, query.Get("error")), again)
	case query.Get("code") == "":
		return state{}, failf("the redirect holds no code; %s", again)
	}
	s, failure := c.redeem(context.Background(), begun.Next, url.Values{
		"grant_type": {AuthorizationCode}, "code": {query.Get("code")}, "code_verifier": {begun.Verifier}, "redirect_uri": {begun.RedirectURI},
	})
	if failure != nil {
		return state{}, failure.cause
	}
	return s, nil
}

var errSuperseded = failf("the sign-in has ended, since another one was begun, or the integration was signed out or removed")

// Await returns the outcome of a sign-in.
func (a *Accounts) Await(ctx context.Context, name, state string) error {
	account := a.account(name)
	for {
		r, err := account.reload()
		switch {
		case err != nil:
			return err
		case !r.Login.has(state):
			return errSuperseded
		case r.Login.Failure != "":
			return failf("%s", r.Login.Failure)
		case r.Login.Ended:
			return nil
		case passed(r.Login.Expiry):
			return failf("nobody signed in within 10 minutes; `toolwell login %s` tries again", account.name)
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(awaitPause):
		}
	}
}
