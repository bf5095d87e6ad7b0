package manifest

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/toolwell/toolwell/internal/format/config"
	"github.com/toolwell/toolwell/internal/guard/redact"
	"github.com/toolwell/toolwell/internal/rawjson"
	"github.com/toolwell/toolwell/internal/tool"
)

// Conceal replaces each credential in an integration's endpoint with a reference to a secret, such as
// ${secret:github.token}, and returns the credentials by secret name. It avoids the names in taken, and names
// that the endpoint already refers to.
func Conceal(integration string, e tool.Endpoint, taken ...string) (_ tool.Endpoint, secrets map[string]string) {
	credentials, secrets := redact.Credentials(e, nil), map[string]string{}
	slices.SortStableFunc(credentials, func(a, b string) int { return len(b) - len(a) })
	written := string(rawjson.Marshal(e))
	refer := func(label, value string) string {
		base := tool.NameFrom(integration[:min(len(integration), 30)] + "." + label[:min(len(label), 30)])
		name := base
		for n := 2; cmp.Or(secrets[name], value) != value || slices.Contains(taken, name) || strings.Contains(written, config.Secret(name)); n++ {
			name = base + "." + strconv.Itoa(n)
		}
		secrets[name] = value
		return config.Secret(name)
	}
	hide := func(label, text string) string {
		var pairs []string
		for _, value := range credentials {
			if strings.Contains(text, value) && !slices.ContainsFunc(pairs, func(longer string) bool { return strings.Contains(longer, value) }) {
				pairs = append(pairs, value, refer(label, value))
			}
		}
		return strings.NewReplacer(pairs...).Replace(text)
	}

	if token := e.Auth.Token; token != "" && config.Variables(token) == nil {
		e.Auth.Token = refer("token", token)
	}
	e.Command = hide("command", e.Command)
	e.URL, e.BaseURL = hide("url", e.URL), hide("baseUrl", e.BaseURL)
	e.Args, e.Env, e.Headers = slices.Clone(e.Args), maps.Clone(e.Env), maps.Clone(e.Headers)
	for i, arg := range e.Args {
		e.Args[i] = hide("arg"+strconv.Itoa(i+1), arg)
	}
	for _, values := range []map[string]string{e.Env, e.Headers} {
		for _, name := range slices.Sorted(maps.Keys(values)) {
			values[name] = hide(name, values[name])
		}
	}
	return e, secrets
}

// Concealed is [Conceal] for callers that need only the endpoint.
func Concealed(integration string, e tool.Endpoint) tool.Endpoint {
	e, _ = Conceal(integration, e)
	return e
}
