package api

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/toolwell/toolwell/internal/apitypes"
	"github.com/toolwell/toolwell/internal/service/identity"
	"github.com/toolwell/toolwell/internal/system/panics"
	"github.com/toolwell/toolwell/internal/tool"
)

// admit serves a route that needs a token, in the workspace that the token belongs to.
func (h *Host) admit(to route, x exchange) {
	a, pass, err := h.identify(x)
	if refused, ok := errors.AsType[identity.UnauthorizedError](err); ok {
		h.challenge(x, refused)
		return
	}
	if err == nil {
		x.caller, err = callerOf(x, pass)
	}
	switch {
	case err != nil:
	case to.where == team && h.Team == nil:
		err = tool.Errorf(tool.Conflict, "this is for a team server; TOOLWELL_URL and TOOLWELL_TOKEN point the CLI at one")
	case to.where == personal && h.Team != nil:
		err = tool.Errorf(tool.Conflict, "this is for a personal install; a team server has `toolwell token create`, and is stopped by its operator")
	case !pass.Role.Includes(roles[to.access]):
		a.Audit.Record(x.caller, time.Now(), apitypes.AuditEntry{Action: cmp.Or(to.change, "read"), Outcome: apitypes.OutcomeDenied, Detail: "its token does not open " + to.pattern})
		err = tool.Errorf(tool.Denied, "%s", refusals[pass.Role])
	}
	if err != nil {
		fail(x.w, x.Request, err)
		return
	}
	if to.usesUpstreams {
		a.Admin.Integrations.RememberVariables(x.caller)
	}
	if !x.local {
		defer a.watch(&x, pass)()
	}
	a.serve(a.route(to.pattern), x)
}

var roles = map[access]tool.Role{agents: tool.RoleCallOnly, members: tool.RoleMember, admins: tool.RoleAdmin, operator: tool.RoleOperator}

var refusals = map[tool.Role]string{
	tool.RoleCallOnly: "this token can only find and call tools; `toolwell token` prints the one that opens everything",
	tool.RoleMember:   "this token can only find and call tools; changing or reading the configuration takes that of an admin",
	tool.RoleAdmin:    "only the operator, with TOOLWELL_ADMIN_TOKEN, can do that",
}

// identify finds the workspace that a request's token opens, and as whom.
func (h *Host) identify(x exchange) (_ *API, pass identity.Pass, err error) {
	asked := x.Header.Get(apitypes.HeaderWorkspace)
	if asked == "" && x.URL.RawQuery != "" {
		asked = x.URL.Query().Get("workspace")
	}
	if x.local {
		pass, err = h.Auth.Local(x.Context(), asked)
	} else {
		pass, err = h.Auth.Authenticate(x.Context(), identity.BearerToken(x.Header.Get("Authorization")), asked)
	}
	if err != nil {
		return nil, pass, err
	}
	a, err := h.Workspace(x.Context(), pass.Directory.Workspace())
	if err == nil && a.Identity != pass.Directory { // the workspace was deleted and made again just now
		err = identity.ErrUnknownToken
	}
	return a, pass, err
}

func callerOf(x exchange, p identity.Pass) (caller *tool.Caller, err error) {
	process := x.Header.Get(apitypes.HeaderProcess)
	if described, _ := base64.StdEncoding.DecodeString(process); x.local && len(described) > 0 {
		parts := strings.Split(string(described), "\x00")
		return tool.ProcessCaller(p.Principal, parts[0], parts[1:])
	}
	caller = &tool.Caller{Principal: p.Principal, Face: tool.FaceAPI}
	if process != "" {
		caller.Face = tool.FaceCLI
	} else if x.Header.Get("Sec-Fetch-Site") == "same-origin" { // only our own page is of this origin
		caller.Face = tool.FaceUI
	}
	if text := x.Header.Get(apitypes.HeaderOutputLimit); text != "" {
		caller.OutputLimit = new(int)
		*caller.OutputLimit, err = tool.ParseOutputLimit(text)
	}
	return caller, err
}

// watch ends a request whose token is revoked, and closes its streams when that expires or the server drains.
func (a *API) watch(x *exchange, p identity.Pass) (stop func()) {
	const begin = 100 * time.Millisecond // most requests are over by then
	ctx, cancel := context.WithCancel(x.Context())
	closing := make(chan struct{})
	x.Request, x.closing = x.WithContext(ctx), closing
	timer := time.AfterFunc(begin, func() {
		open := context.Background()
		if x.host.Team != nil {
			open = x.host.Team.Serving
		}
		if !p.Expiry.IsZero() {
			var release func()
			open, release = context.WithDeadline(open, p.Expiry)
			defer release()
		}
		defer context.AfterFunc(open, func() { close(closing) })()
		for ctx.Err() == nil {
			changed := a.Gateway.Finder.Changed()
			if p.Revoked() {
				cancel()
			}
			select {
			case <-changed:
			case <-a.Closed:
				cancel()
			case <-ctx.Done():
			}
		}
	})
	return func() {
		timer.Stop()
		cancel()
	}
}

// endless returns the context of a reply that would otherwise never end.
func (x exchange) endless() (context.Context, func()) {
	ctx, cancel := context.WithCancel(x.Context())
	go func() {
		defer cancel()
		select {
		case <-x.closing:
		case <-ctx.Done():
		}
	}()
	return ctx, cancel
}

func (a *API) serve(to route, x exchange) {
	var body any
	handle := func() (err error) {
		defer panics.Recover(&err)
		body, err = to.handle(x)
		return err
	}
	var err error
	if to.change != "" {
		err = a.change(x, to.change, handle)
	} else {
		err = handle()
	}
	if err != nil {
		fail(x.w, x.Request, err)
	} else if body == nil {
		return
	} else if size := reply(x.w, http.StatusOK, body); to.access == agents && strings.HasPrefix(x.URL.Path, apitypes.Prefix) {
		a.Gateway.Sent(x.caller, size)
	}
}
