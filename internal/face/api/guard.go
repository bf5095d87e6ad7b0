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
	"github.com/toolwell/toolwell/internal/tool"
)

// Headers between the CLI and the daemon.
const (
	HeaderVersion = "Toolwell-Version"
	// HeaderProcess describes the process that the user ran. What it says is read on the socket alone.
	HeaderProcess = "Toolwell-Process"
	// HeaderWorkspace chooses one for a token that is not bound to one.
	HeaderWorkspace = "Toolwell-Workspace"
	// HeaderOutputLimit overrides the workspace's setting.
	HeaderOutputLimit = "Toolwell-Output-Limit"
)

// EncodeProcess makes the value of [HeaderProcess].
func EncodeProcess(dir string, environ []string) string {
	return base64.StdEncoding.EncodeToString([]byte(dir + "\x00" + strings.Join(environ, "\x00")))
}

// admit serves a route that needs a token, in the workspace that the token belongs to.
func (h *Host) admit(to route, x exchange) {
	a, pass, err := h.identify(x)
	if refused, ok := errors.AsType[unauthorized](err); ok {
		h.challenge(x, refused)
		return
	}
	if err == nil {
		x.caller, err = a.callerOf(x, pass)
	}
	switch {
	case err != nil:
	case to.where == team && h.Team == nil:
		err = tool.Errorf(tool.Conflict, "this is for a team server; TOOLWELL_URL and TOOLWELL_TOKEN point the CLI at one")
	case to.where == personal && h.Team != nil:
		err = tool.Errorf(tool.Conflict, "this is for a personal install; a team server has `toolwell token create`, and is stopped by its operator")
	case pass.level < to.access:
		a.Audit.Record(x.caller, time.Now(), apitypes.AuditEntry{Action: cmp.Or(to.change, "read"), Outcome: apitypes.OutcomeDenied, Detail: "its token does not open " + to.pattern})
		err = tool.Errorf(tool.Denied, "%s", refusals[pass.level])
	}
	if err != nil {
		fail(x.w, x.Request, err)
		return
	}
	if !x.local {
		defer a.watch(&x, pass)()
	}
	a.serve(a.route(to.pattern), x)
}

var roles = map[access]tool.Role{agents: tool.RoleCallOnly, members: tool.RoleMember, admins: tool.RoleAdmin, operator: tool.RoleOperator}

var refusals = map[access]string{
	agents:  "this token can only find and call tools; `toolwell token` prints the one that opens everything",
	members: "this token can only find and call tools; changing or reading the configuration takes that of an admin",
	admins:  "only the operator, with TOOLWELL_ADMIN_TOKEN, can do that",
}

func (a *API) callerOf(x exchange, p pass) (caller *tool.Caller, err error) {
	process := x.Header.Get(HeaderProcess)
	if described, _ := base64.StdEncoding.DecodeString(process); x.local && len(described) > 0 {
		parts := strings.Split(string(described), "\x00")
		if caller, err = tool.ProcessCaller(tool.Principal{Name: p.user, Role: tool.RoleOperator}, parts[0], parts[1:]); err == nil {
			a.Gateway.Greet(caller)
		}
		return caller, err
	}
	caller = &tool.Caller{
		Principal: tool.Principal{
			Name: p.user, Role: roles[p.level], Token: p.token.ID, ReadOnly: p.token.ReadOnly, Scope: p.token.Integrations, Spend: a.Admin.Spender(p.token),
		},
		Face: tool.FaceAPI,
	}
	if process != "" {
		caller.Face = tool.FaceCLI
	} else if x.Header.Get("Sec-Fetch-Site") == "same-origin" { // only our own page is of this origin
		caller.Face = tool.FaceUI
	}
	if text := x.Header.Get(HeaderOutputLimit); text != "" {
		caller.OutputLimit = new(int)
		*caller.OutputLimit, err = tool.ParseOutputLimit(text)
	}
	return caller, err
}

// watch ends a request whose token is revoked, and closes its streams when that expires or the server drains.
func (a *API) watch(x *exchange, p pass) (stop func()) {
	const begin = 100 * time.Millisecond // most requests are over by then
	ctx, cancel := context.WithCancel(x.Context())
	closing := make(chan struct{})
	x.Request, x.closing = x.WithContext(ctx), closing
	timer := time.AfterFunc(begin, func() {
		open := context.Background()
		if a.Team != nil {
			open = a.Team.Serving
		}
		if !p.expiry.IsZero() {
			var release func()
			open, release = context.WithDeadline(open, p.expiry)
			defer release()
		}
		defer context.AfterFunc(open, func() { close(closing) })()
		for ctx.Err() == nil {
			changed := a.Gateway.Changed()
			if !p.stands() {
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
	began := time.Now()
	body, err := to.handle(x)
	if to.change != "" {
		a.recordChange(x, began, to.change, cmp.Or(err, x.subject.failure))
	}
	if err != nil {
		fail(x.w, x.Request, err)
	} else if body == nil {
		return
	} else if size := reply(x.w, http.StatusOK, body); to.access == agents && strings.HasPrefix(x.URL.Path, Prefix) {
		a.Gateway.Sent(x.caller, size)
	}
}
