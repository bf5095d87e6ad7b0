package identity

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

const issuerTimeout = 15 * time.Second

// Issuer is a company's identity provider, whose access tokens this server accepts.
type Issuer struct {
	URL       string
	audiences []string
	verifier  *oidc.IDTokenVerifier
}

// DiscoverIssuer finds a provider's keys. A token must be meant for one of the audiences.
func DiscoverIssuer(ctx context.Context, url string, audiences []string) (*Issuer, error) {
	client := egress.Client(tool.Operator, nil)
	client.Timeout = issuerTimeout
	provider, err := oidc.NewProvider(oidc.ClientContext(ctx, client), url)
	if err != nil {
		return nil, fmt.Errorf("the issuer %s could not be used (%w); give it exactly as its /.well-known/openid-configuration names it", url, err)
	}
	return &Issuer{URL: url, audiences: audiences, verifier: provider.Verifier(&oidc.Config{SkipClientIDCheck: true})}, nil
}

// verify returns a token's user: its email address unless that is missing or marked unverified, else its subject.
func (i *Issuer) verify(ctx context.Context, text string) (user string, expiry time.Time, err error) {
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
