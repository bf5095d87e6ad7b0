package pool

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"

	"github.com/toolwell/toolwell/internal/guard/egress"
	"github.com/toolwell/toolwell/internal/protocol/oauth"
	"github.com/toolwell/toolwell/internal/state/credential"
	"github.com/toolwell/toolwell/internal/tool"
)

// httpClients returns a client that adds an expanded endpoint's credential and reaches only its
// origins, and one that adds nothing.
func (i *instance) httpClients(endpoint tool.Endpoint) (signed, anonymous *http.Client, err error) {
	var own, base *url.URL
	origins := slices.Clone(endpoint.Origins)
	if endpoint.URL != "" {
		if own, err = tool.ParseURL(endpoint.URL); err != nil {
			return nil, nil, err
		}
		// Whoever hosts a spec is not trusted with the API's key, once it is known where the API is.
		if i.integration.Type != tool.OpenAPI || len(origins) == 0 {
			origins = append(origins, tool.Origin(own))
		}
	}
	if endpoint.BaseURL != "" {
		if base, err = tool.ParseURL(endpoint.BaseURL); err != nil {
			return nil, nil, err
		}
		origins = append(origins, tool.Origin(base))
	}
	slices.Sort(origins)
	signed, anonymous = egress.Client(i.key.reach, cmp.Or(base, own)), egress.Client(i.key.reach, own)
	unsigned := *signed
	i.clients = append(i.clients, &unsigned, anonymous)
	if oauth.Applies(i.integration.Type, endpoint) {
		signed.Transport = &oauth.Transport{Next: signed.Transport, Client: i.pool.oauthClient(i.integration, i.key.account, endpoint)}
	}
	signed.Transport = &credential.Transport{Next: signed.Transport, Endpoint: endpoint, Origins: slices.Compact(origins), Integration: i.integration.Name}
	return signed, anonymous, nil
}
