package oauth

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/toolwell/toolwell/internal/tool"
)

// Transport adds a client's token to each request. If the server turns the token away, the request
// has not run, and is sent once more with a new one.
type Transport struct {
	Next   http.RoundTripper
	Client *Client
}

// RoundTrip implements [http.RoundTripper].
func (t *Transport) RoundTrip(request *http.Request) (*http.Response, error) {
	body, err := repeatable(request)
	if err != nil {
		return nil, err
	}
	c, ctx := t.Client, request.Context()
	token, err := c.token(ctx)
	for retried := false; err == nil; retried = true {
		var response *http.Response
		if response, err = t.send(request, body, token); err != nil {
			break
		}
		switch {
		case response.StatusCode != http.StatusUnauthorized:
			err = c.answered(token, response)
		case token == "" && (retried || !c.signedInSince()):
			err = c.challenged(ctx, challengeOf(response))
		case retried:
			err = c.turnedAway(token)
		default:
			c.account.hear(challengeOf(response))
			response.Body.Close()
			token, err = c.renew(ctx, token)
			continue
		}
		if err == nil {
			return response, nil
		}
		response.Body.Close()
	}
	return nil, err
}

// repeatable takes a request's body, and returns a way to make copies of it.
func repeatable(request *http.Request) (func() (io.ReadCloser, error), error) {
	if request.Body == nil || request.Body == http.NoBody {
		return func() (io.ReadCloser, error) { return request.Body, nil }, nil
	}
	defer request.Body.Close()
	if request.GetBody != nil {
		return request.GetBody, nil
	}
	data, err := io.ReadAll(request.Body)
	return func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(data)), nil }, err
}

func (t *Transport) send(request *http.Request, body func() (io.ReadCloser, error), token string) (_ *http.Response, err error) {
	request = request.Clone(request.Context())
	if request.Body, err = body(); err != nil {
		return nil, err
	}
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	return t.Next.RoundTrip(request)
}

// hear keeps a challenge for the next sign-in, with the scopes that earlier ones found lacking.
func (a *account) hear(heard challenge) {
	if before := a.heard.Load(); before != nil && before.stepUp {
		heard.scopes, heard.stepUp = union(before.scopes, heard.scopes), true
	}
	a.heard.Store(&heard)
}

// answered looks at a response other than 401.
func (c *Client) answered(token string, response *http.Response) error {
	s, _ := c.state() // it was read for the token
	if s.Needed && token != "" && response.StatusCode < http.StatusMultipleChoices {
		_ = c.setNeeded(token, false) // the request has run, and its answer matters more than the status
	}
	if response.StatusCode != http.StatusForbidden || token == "" {
		return nil
	}
	heard := challengeOf(response)
	if !heard.stepUp || len(heard.scopes) == 0 {
		return nil
	}
	why := fmt.Sprintf("this needs the scope %.200q, which its token lacks (HTTP 403)", strings.Join(heard.scopes, " "))
	if s.Provider.Grant == ClientCredentials {
		return failf("%s; the user can add the integration again with that in --scope", why)
	}
	c.account.hear(heard)
	return c.account.needsLogin(why)
}

// signedInSince reports whether the store has a token that this process did not know of.
func (c *Client) signedInSince() bool {
	r, _ := c.account.reload() // a failure shows when the state is next changed
	return r.State.Binding == c.binding && r.State.Access != ""
}

// challenged deals with a 401 to a request without a token. It returns nil if the server has no OAuth.
func (c *Client) challenged(ctx context.Context, heard challenge) error {
	c.account.hear(heard)
	if s, _ := c.state(); !s.Needed { // it was read for the token
		_, err := c.provider(ctx, s)
		if errors.Is(err, errUnpublished) {
			return nil
		} else if err != nil {
			failure := *tool.AsError(err)
			failure.Message = "the server answered HTTP 401, so it needs a sign-in or a credential such as --bearer --token-env NAME; " + failure.Message
			return &failure
		}
	}
	return cmp.Or(c.setNeeded("", true), c.account.needsLogin(notSignedIn))
}

// turnedAway deals with a 401 to a token that was just issued.
func (c *Client) turnedAway(token string) error {
	const why = "the server does not take a token that was just issued (HTTP 401)"
	if s, _ := c.state(); s.Provider.Grant == ClientCredentials { // it was read for the token
		return failf("%s; check --scope, and that the provider is this server's", why)
	}
	return cmp.Or(c.setNeeded(token, true), c.account.needsLogin(why))
}
