package openapi

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/toolwell/toolwell/internal/rawjson"
	"github.com/toolwell/toolwell/internal/tool"
)

// maxScopes is the most scopes to suggest. If a spec offers more, the user should choose.
const maxScopes = 10

// scheme is one of a spec's security schemes.
type scheme struct {
	rawjson.Object
	name string
}

// securitySchemes returns the spec's schemes, with those in its top-level "security" first.
func (im *importer) securitySchemes() []scheme {
	im.location = "security schemes"
	declared := im.followOptional(im.followOptional(im.spec.at("components")).at("securitySchemes"))
	if im.isSwagger() {
		declared = im.followOptional(im.spec.at("securityDefinitions"))
	}
	var asked, others []scheme
	for _, member := range declared.Object {
		s := scheme{im.followOptional(node{member.Value, declared.file}).Object, member.Name}
		if im.requirement(s) != nil {
			asked = append(asked, s)
		} else {
			others = append(others, s)
		}
	}
	return append(asked, others...)
}

// requirement returns a scheme's scopes in the spec's top-level "security", or nil if the scheme is not there.
func (im *importer) requirement(s scheme) rawjson.Value {
	for _, requirement := range rawjson.Elements(im.spec.Get("security")) {
		if scopes := rawjson.Members(requirement).Get(s.name); scopes != nil {
			return scopes
		}
	}
	return nil
}

// credentialKeys returns the parameters that the integration's headers and credential fill, or that the spec declares
// as API keys.
func credentialKeys(schemes []scheme, endpoint tool.Endpoint) map[parameterKey]bool {
	places := map[parameterKey]bool{keyOf(inHeader, endpoint.Auth.Header): true, keyOf(inQuery, endpoint.Auth.Query): true}
	for name := range maps.Keys(endpoint.Headers) {
		places[keyOf(inHeader, name)] = true
	}
	for _, s := range schemes {
		if s.Text("type") == "apiKey" {
			places[keyOf(s.Text("in"), s.Text("name"))] = true
		}
	}
	return places
}

func (im *importer) authFlags(schemes []scheme) (all []string) {
	if len(schemes) == 0 && im.declaresAuthorization {
		return []string{"--bearer --token-env NAME", "--api-key=Authorization --token-env NAME"}
	}
	for _, s := range schemes {
		for _, words := range im.flagSets(s) {
			flags := shellquote.Join(words...)
			if printable := !strings.ContainsFunc(flags, isControl); printable && !slices.Contains(all, flags) {
				all = append(all, flags)
			}
		}
	}
	return all
}

func isControl(c rune) bool { return c < ' ' || c >= 0x7f && c < 0xa0 }

// flagSets returns the flags of `add` for each way to satisfy a scheme.
func (im *importer) flagSets(s scheme) [][]string {
	withToken := func(flags ...string) [][]string { return [][]string{append(flags, "--token-env", "NAME")} }
	kind, name := strings.ToLower(s.Text("type")), s.Text("name")
	if kind == "http" {
		kind = strings.ToLower(s.Text("scheme"))
	}
	switch {
	case kind == "basic" || kind == "bearer":
		return withToken("--" + kind)
	case kind == "apikey" && name != "" && s.Text("in") == inQuery:
		return withToken("--api-key-query", name)
	case kind == "apikey" && s.Text("in") == inCookie:
		return withToken("--api-key=Cookie")
	case kind == "apikey" && name != "":
		return withToken("--api-key=" + name)
	case kind == "openidconnect":
		issuer, _, _ := strings.Cut(s.Text("openIdConnectUrl"), "/.well-known/")
		return [][]string{slices.Concat([]string{"--oauth2"}, im.urlFlag("--issuer", issuer), im.scopeFlag(s, nil))}
	case kind == "oauth2":
		// A token obtained elsewhere works for every flow, including those that Toolwell does not implement.
		return append(im.flows(s), withToken("--bearer")...)
	}
	return nil
}

func (im *importer) flows(s scheme) (ways [][]string) {
	flows := s.Object.Object("flows")
	if im.isSwagger() {
		name := map[string]string{"accessCode": "authorizationCode", "application": "clientCredentials"}[s.Text("flow")]
		flows = rawjson.Object{{Name: name, Value: s.Value()}}
	}
	if flow := flows.Object("authorizationCode"); flow != nil {
		ways = append(ways, slices.Concat([]string{"--oauth2"}, im.urlFlag("--authorize-url", flow.Text("authorizationUrl")),
			im.urlFlag("--token-url", flow.Text("tokenUrl")), im.scopeFlag(s, flow)))
	}
	if flow := flows.Object("clientCredentials"); flow != nil {
		ways = append(ways, slices.Concat([]string{"--oauth2", "--grant", "client_credentials"},
			im.urlFlag("--token-url", flow.Text("tokenUrl")), im.scopeFlag(s, flow)))
	}
	return ways
}

// urlFlag resolves a relative URL against the API's server.
func (im *importer) urlFlag(flag, text string) []string {
	server, err := im.server([]object{{}})
	if err == nil && text != "" {
		if address, err := server.Parse(text); err == nil {
			address.User = nil
			text = address.String()
		}
	}
	if !strings.HasPrefix(text, "http") {
		return nil
	}
	return []string{flag, text}
}

func (im *importer) scopeFlag(s scheme, flow rawjson.Object) []string {
	var offered []string
	for _, scope := range flow.Object("scopes") {
		offered = append(offered, scope.Name)
	}
	if len(offered) > maxScopes {
		offered = nil
	}
	if scopes := cmp.Or(strings.Join(texts(im.requirement(s)), " "), strings.Join(offered, " ")); scopes != "" {
		return []string{"--scope", scopes}
	}
	return nil
}
