// Package redact removes known credentials from text and from JSON, plain or encoded, and tells the
// credentials in an endpoint from its harmless settings.
package redact

import (
	"cmp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/toolwell/toolwell/internal/rawjson"
	"github.com/toolwell/toolwell/internal/tool"
)

// Mark replaces a credential.
const Mark = "[REDACTED]"

// Redactor removes the secrets that it has been given. Its zero value knows none. Redacting takes
// no lock, and returns its input itself if that holds no secret.
type Redactor struct {
	scanner atomic.Pointer[func() *scanner] // built at its first use
	latest  atomic.Pointer[scanner]         // the last one built, whose tables the next one reuses

	mu      sync.Mutex
	owners  map[string]ownerSecrets
	secrets []string
}

type ownerSecrets struct{ now, before []string }

// Keep sets an owner's secrets. The owner's previous secrets are still removed until the next change,
// since a call in flight may echo them. With no secrets, the owner is forgotten.
func (r *Redactor) Keep(owner string, secrets ...string) {
	var now []string
	for _, secret := range secrets {
		now = append(now, withParts(secret)...)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	switch old := r.owners[owner].now; {
	case slices.Equal(old, now):
		return
	case len(now) == 0:
		delete(r.owners, owner)
	case r.owners == nil:
		r.owners = map[string]ownerSecrets{owner: {now: now}}
	default:
		r.owners[owner] = ownerSecrets{now, old}
	}
	var all []string
	for _, of := range r.owners {
		all = append(append(all, of.now...), of.before...)
	}
	slices.Sort(all)
	all = slices.Compact(all)
	if !slices.Equal(all, r.secrets) {
		r.secrets = all
		r.scanner.Store(new(sync.OnceValue(func() *scanner {
			s := newScanner(all, cmp.Or(r.latest.Load(), &scanner{}))
			r.latest.Store(s)
			return s
		})))
	}
}

// Text cleans a message or a line of a log, also where that was cut off in the middle of a secret.
func (r *Redactor) Text(text string) string {
	if s := r.scanner.Load(); s != nil {
		if found := (*s)().find(rawjson.Bytes(text), true); found != nil {
			return string(replace([]byte(text), found))
		}
	}
	return text
}

// JSON cleans a valid value, which stays valid.
func (r *Redactor) JSON(value rawjson.Value) rawjson.Value { return r.json(value, false) }

// Definition is [Redactor.JSON] for a tool's definition. A password that is an ordinary word is
// removed from descriptions, but not from the name of a tool, a parameter or an enum value.
func (r *Redactor) Definition(value rawjson.Value) rawjson.Value { return r.json(value, true) }

func (r *Redactor) json(value rawjson.Value, definition bool) rawjson.Value {
	if s := r.scanner.Load(); s != nil {
		return (*s)().json(value, definition)
	}
	return value
}

// Object is [Redactor.JSON] for an object that is already split.
func (r *Redactor) Object(object rawjson.Object) rawjson.Object {
	s := r.scanner.Load()
	if s != nil && slices.ContainsFunc(object, func(m rawjson.Member) bool {
		return (*s)().contains(rawjson.Bytes(m.Name)) || (*s)().contains(m.Value)
	}) {
		return rawjson.Members(r.JSON(object.Value()))
	}
	return object
}

// New returns a function that hides an endpoint's credentials in the parts of that endpoint itself.
func New(endpoint tool.Endpoint, variables map[string]string) func(string) string {
	secrets := Credentials(endpoint, variables)
	slices.SortFunc(secrets, func(a, b string) int { return len(b) - len(a) })
	var pairs []string
	for _, secret := range secrets {
		if isCommonplace(secret) {
			pairs = append(pairs, ":"+secret+"@", ":"+Mark+"@", "="+secret, "="+Mark)
		} else {
			pairs = append(pairs, secret, Mark)
		}
	}
	return strings.NewReplacer(pairs...).Replace
}
