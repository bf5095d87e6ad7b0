// Package issuer checks the access tokens of a company's identity provider.
package issuer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"

	"github.com/toolwell/toolwell/internal/guard/egress"
	"github.com/toolwell/toolwell/internal/tool"
)

const timeout = 15 * time.Second

// Issuer is a provider whose tokens open this server.
type Issuer struct {
	URL       string
	audiences []string
	verifier  *oidc.IDTokenVerifier
}

// Discover finds a provider's keys. A token must be meant for one of the audiences.
func Discover(ctx context.Context, url string, audiences []string) (*Issuer, error) {
	client := egress.Client(tool.Operator, nil)
	client.Timeout = timeout
	provider, err := oidc.NewProvider(oidc.ClientContext(ctx, client), url)
	if err != nil {
		return nil, fmt.Errorf("the issuer %s could not be used (%w); give it exactly as its /.well-known/openid-configuration names it", url, err)
	}
	return &Issuer{URL: url, audiences: audiences, verifier: provider.Verifier(&oidc.Config{SkipClientIDCheck: true})}, nil
}

// Verify returns whose a token is: their email address if it has one that is not marked unverified, else its subject.
func (i *Issuer) Verify(ctx context.Context, text string) (user string, expiry time.Time, err error) {
	token, err := i.verifier.Verify(ctx, text)
	if _, expired := errors.AsType[*oidc.TokenExpiredError](err); expired {
		return "", expiry, errors.New("the token has expired")
	} else if err != nil {
		return "", expiry, errors.New("the token is not a JWT that " + i.URL + " has signed")
	}
	if !slices.ContainsFunc(token.Audience, func(audience string) bool { return slices.Contains(i.audiences, audience) }) {
		return "", expiry, errors.New("the token is not meant for " + i.audiences[0])
	}
	var claims struct {
		Email    string `json:"email"`
		Verified any    `json:"email_verified"`
	}
	if token.Claims(&claims) != nil || claims.Verified == false || claims.Verified == "false" {
		claims.Email = ""
	}
	return cmp.Or(claims.Email, token.Subject), token.Expiry, nil
}
