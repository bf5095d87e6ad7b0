package admin

import (
	"cmp"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/toolwell/toolwell/internal/apitypes"
	"github.com/toolwell/toolwell/internal/guard/redact"
	"github.com/toolwell/toolwell/internal/state/catalog"
	"github.com/toolwell/toolwell/internal/tool"
)

// fail notes a failure, if there is one.
func noteFailure(s *apitypes.Integration, failure error) {
	if failure == nil {
		return
	}
	if s.Status, s.Error = apitypes.StatusFailed, strings.TrimPrefix(failure.Error(), s.Name+": "); tool.AsError(failure).Code == tool.NeedsAuth {
		s.Status = apitypes.StatusNeedsAuth
	}
}

// Statuses reports on every integration that a caller may know of, and starts none.
func (a *Admin) Statuses(caller *tool.Caller) []apitypes.Integration {
	var all []apitypes.Integration
	for _, in := range a.known(caller) {
		all = append(all, a.statusOf(caller, in))
	}
	return all
}

// known returns all the integrations or, for a member, those that they can reach.
func (a *Admin) known(caller *tool.Caller) []*catalog.Integration {
	return slices.DeleteFunc(slices.Clone(a.live.Load().Integrations), func(in *catalog.Integration) bool { return !caller.IsAdmin() && !in.Verdict(caller).Exposed })
}

// Status reports on one integration.
func (a *Admin) Status(caller *tool.Caller, name string) (apitypes.Integration, error) {
	in, err := a.findFor(caller, name)
	if err != nil {
		return apitypes.Integration{}, err
	}
	return a.statusOf(caller, in), nil
}

func (a *Admin) statusOf(caller *tool.Caller, in *catalog.Integration) apitypes.Integration {
	upstream := a.pool.Status(in.Account(caller.Name))
	status := apitypes.Integration{
		Name: in.Name, Type: in.Type, Target: target(in.Endpoint), Enabled: in.Enabled, Status: apitypes.StatusReady,
		Tools: len(in.Tools), Running: upstream.Running > 0, Protocol: in.Offers().Protocol, Variables: in.Variables,
		PerUser: in.PerUser, Secrets: in.Secrets, Auth: in.Endpoint.Auth.Scheme, ReadOnly: in.ReadOnly, HideNewTools: in.HideNewTools, Waiting: len(held(in)),
		Origins: in.Offers().Origins, AuthFlags: in.Offers().AuthFlags, Warnings: in.Offers().Warnings,
	}
	if len(in.Endpoint.Origins) > 0 {
		status.Origins = in.Endpoint.Origins
	}
	noteFailure(&status, upstream.Failure)
	signedIn, waiting := a.signedIn(caller, in)
	status.SignedIn = signedIn
	if noteFailure(&status, waiting); !caller.IsAdmin() { // how it is configured is not for them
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
