package credential

import (
	"maps"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/toolwell/toolwell/internal/format/config"
	"github.com/toolwell/toolwell/internal/tool"
)

// Variables remembers, in memory alone, the last value seen of each variable that is in use.
type Variables struct {
	// Closed has every variable unset, as a team server must: its own are none of its users' business.
	Closed   bool
	lastSeen sync.Map
	lastSets sync.Map
}

// Resolve gives the values of the named variables for a process: its own, or else the last seen,
// or else this program's. Those that are unset everywhere are left out.
func (v *Variables) Resolve(names []string, own map[string]string) map[string]string {
	if len(names) == 0 || v.Closed {
		return nil
	}
	values := make(map[string]string, len(names))
	for _, name := range names {
		if value := own[name]; value != "" {
			values[name] = value
			v.lastSeen.Store(name, value)
		} else if value, ok := v.lastSeen.Load(name); ok {
			values[name] = value.(string)
		} else if value, ok := os.LookupEnv(name); ok {
			values[name] = value
		} else if _, ok := own[name]; ok {
			values[name] = ""
		}
	}
	return values
}

// ResolveTogether is [Variables.Resolve] for variables whose values must all come from one process,
// such as a key and the URL that it is for.
func (v *Variables) ResolveTogether(names []string, own map[string]string) []string {
	values := make([]string, len(names))
	from := func(lookup func(string) string) (found bool) {
		for i, name := range names {
			values[i] = lookup(name)
			found = found || values[i] != ""
		}
		return found
	}
	if v.Closed {
		return values
	} else if from(func(name string) string { return own[name] }) {
		v.lastSets.Store(names[0], values)
	} else if last, ok := v.lastSets.Load(names[0]); ok {
		return last.([]string)
	} else {
		from(os.Getenv)
	}
	return values
}

// Named returns the variables and the stored secrets that an endpoint refers to, sorted.
func Named(endpoint tool.Endpoint) (variables, secrets []string) {
	var names []string
	Rewrite(endpoint, func(text string) string {
		names = append(names, config.Variables(text)...)
		return text
	})
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		if secret, ok := strings.CutPrefix(name, config.SecretPrefix); ok {
			secrets = append(secrets, secret)
		} else {
			variables = append(variables, name)
		}
	}
	return variables, secrets
}

// Expand fills in an endpoint's variables, among which a secret is named "secret:NAME".
func Expand(endpoint tool.Endpoint, values map[string]string) (tool.Endpoint, error) {
	var failure error
	expanded := Rewrite(endpoint, func(text string) string {
		text, err := config.Expand(text, func(name string) (string, bool) {
			value, ok := values[name]
			return value, ok
		})
		if err != nil && failure == nil {
			failure = &tool.Error{Code: tool.Unavailable, Message: err.Error(), Cause: err}
		}
		return text
	})
	return expanded, failure
}

// Rewrite returns a copy of an endpoint in which each text that may name a variable is changed.
func Rewrite(e tool.Endpoint, change func(string) string) tool.Endpoint {
	e.Command, e.Dir, e.URL = change(e.Command), change(e.Dir), change(e.URL)
	e.BaseURL, e.Auth.Token = change(e.BaseURL), change(e.Auth.Token)
	e.Args, e.Env, e.Headers = slices.Clone(e.Args), maps.Clone(e.Env), maps.Clone(e.Headers)
	for i, arg := range e.Args {
		e.Args[i] = change(arg)
	}
	for _, values := range []map[string]string{e.Env, e.Headers} {
		for name, value := range values {
			values[name] = change(value)
		}
	}
	return e
}
