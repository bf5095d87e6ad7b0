package admin

import (
	"cmp"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/toolwell/toolwell/internal/guard/redact"
	"github.com/toolwell/toolwell/internal/state/catalog"
	"github.com/toolwell/toolwell/internal/tool"
)

// The values of [Status.Status].
const (
	Ready     = "ready"      // the last thing tried with it worked
	Failed    = "failed"     // it crashed, or could not be started or listed
	NeedsAuth = "needs_auth" // the user must sign in to it
)

// Status is an integration as its administrator sees it. It holds no credential.
type Status struct {
	Name    string    `json:"name"`
	Type    tool.Type `json:"type"`
	Target  string    `json:"target"`
	Enabled bool      `json:"enabled"`
	Status  string    `json:"status"`
	Error   string    `json:"error,omitempty"`
	Tools   int       `json:"tools"`
	// Running says whether its process or connection is up just now.
	Running  bool   `json:"running"`
	Protocol string `json:"protocol,omitempty"`
	// Variables are those that it takes from the user's environment.
	Variables []string `json:"variables,omitempty"`
	// Secrets names the stored ones that it uses.
	Secrets []string    `json:"secrets,omitempty"`
	Auth    tool.Scheme `json:"auth,omitempty"`
	// SignedIn is set while it has an OAuth token.
	SignedIn bool `json:"signedIn,omitzero"`
	PerUser  bool `json:"perUser,omitzero"`

	ReadOnly     bool `json:"readOnly"`
	HideNewTools bool `json:"hideNewTools"`
	// Waiting counts the tools that are held for review.
	Waiting int `json:"waiting"`

	// Origins, AuthFlags and Warnings are those of an API; see [tool.Listing].
	Origins   []string `json:"origins,omitempty"`
	AuthFlags []string `json:"authFlags,omitempty"`
	Warnings  []string `json:"warnings,omitempty"`
}

// fail notes a failure, if there is one.
func (s *Status) fail(failure error) {
	if failure == nil {
		return
	}
	if s.Status, s.Error = Failed, strings.TrimPrefix(failure.Error(), s.Name+": "); tool.AsError(failure).Code == tool.NeedsAuth {
		s.Status = NeedsAuth
	}
}

// Statuses reports on every integration that a caller may know of, and starts none.
func (a *Admin) Statuses(caller *tool.Caller) []Status {
	var all []Status
	for _, in := range a.known(caller) {
		all = append(all, a.statusOf(caller, in))
	}
	return all
}

// known returns all the integrations or, for a member, those that they can reach.
func (a *Admin) known(caller *tool.Caller) []*catalog.Integration {
	return slices.DeleteFunc(slices.Clone(a.live.Load().Integrations), func(in *catalog.Integration) bool { return caller.Member && !in.Verdict(caller).Exposed })
}

// Status reports on one integration.
func (a *Admin) Status(caller *tool.Caller, name string) (Status, error) {
	in, err := a.findFor(caller, name)
	if err != nil {
		return Status{}, err
	}
	return a.statusOf(caller, in), nil
}

func (a *Admin) statusOf(caller *tool.Caller, in *catalog.Integration) Status {
	upstream := a.pool.Status(in.Account(caller))
	status := Status{
		Name: in.Name, Type: in.Type, Target: target(in.Endpoint), Enabled: in.Enabled, Status: Ready,
		Tools: len(in.Tools), Running: upstream.Running > 0, Protocol: in.Offers().Protocol, Variables: in.Variables,
		PerUser: in.PerUser, Secrets: in.Secrets, Auth: in.Endpoint.Auth.Scheme, ReadOnly: in.ReadOnly, HideNewTools: in.HideNewTools, Waiting: len(held(in)),
		Origins: in.Offers().Origins, AuthFlags: in.Offers().AuthFlags, Warnings: in.Offers().Warnings,
	}
	if len(in.Endpoint.Origins) > 0 {
		status.Origins = in.Endpoint.Origins
	}
	status.fail(upstream.Failure)
	signedIn, waiting := a.signedIn(caller, in)
	status.SignedIn = signedIn
	if status.fail(waiting); caller.Member { // how it is configured is not for them
		status.Target, status.Secrets, status.Origins, status.AuthFlags, status.Warnings, status.Waiting = "", nil, nil, nil, nil, 0
	}
	return status
}

func target(endpoint tool.Endpoint) string {
	hide := redact.New(endpoint, nil)
	if endpoint.Command == "" {
		return hide(cmp.Or(endpoint.URL, endpoint.File))
	}
	words := append([]string{endpoint.Command}, endpoint.Args...)
	for i, word := range words {
		if words[i] = hide(word); strings.ContainsAny(word, " \t\n'\"") {
			words[i] = shellquote.Join(words[i])
		}
	}
	return strings.Join(words, " ")
}
