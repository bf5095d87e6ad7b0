package api

import (
	"context"
	"io"
	"maps"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/toolwell/toolwell/internal/apitypes"
	"github.com/toolwell/toolwell/internal/rawjson"
	"github.com/toolwell/toolwell/internal/system/logbook"
	"github.com/toolwell/toolwell/internal/tool"
	"github.com/toolwell/toolwell/internal/version"
)

func (a *API) daemonRoutes() []route {
	return []route{
		{pattern: "GET /healthz", handle: health, access: anyone},
		{pattern: "GET /readyz", handle: a.ready, access: anyone},
		{pattern: "GET " + apitypes.Prefix + "/status", handle: a.status, access: members},
		{pattern: "POST " + apitypes.Prefix + "/stop", handle: a.stop, where: personal},
		{pattern: "GET " + apitypes.Prefix + "/logs", handle: a.logs},
		{pattern: "GET " + apitypes.Prefix + "/settings", handle: a.settings},
		{pattern: "PATCH " + apitypes.Prefix + "/settings", handle: a.changeSettings, change: "settings"},
	}
}

func health(exchange) (any, error) {
	return map[string]any{"ok": true, "name": "toolwell", "version": version.Number}, nil
}

func (a *API) ready(x exchange) (any, error) {
	ctx, cancel := context.WithTimeout(x.Context(), 2*time.Second)
	defer cancel()
	if x.host.Team != nil && (x.host.Team.Serving.Err() != nil || x.host.Team.Ping(ctx) != nil) {
		return nil, tool.Errorf(tool.NoDatabase, "this replica is draining, or cannot reach its database")
	}
	return health(x)
}

func (a *API) status(x exchange) (any, error) {
	if x.URL.Query().Has("remember-variables") { // which `toolwell up` asks for
		a.Admin.Integrations.RememberVariables(x.caller)
	}
	integrations, tools := a.Admin.Integrations.List(x.caller), 0
	for _, in := range integrations {
		tools += in.Tools
	}
	status := apitypes.Status{
		Running: true, PID: new(os.Getpid()), PortError: x.host.PortError, Version: version.Number,
		Integrations: new(len(integrations)), Tools: &tools,
	}
	if x.host.Port != 0 {
		status.Port = &x.host.Port
	}
	if x.host.Team != nil {
		status.Team = &apitypes.Membership{URL: x.host.URL, Workspace: a.Identity.Workspace(), User: x.caller.Name, Role: tool.RoleAdmin}
		if !x.caller.IsAdmin() {
			status.Team.Role = tool.RoleMember
		}
	}
	return status, nil
}

// stop leaves its reply open, so that the end of it tells the client that the process has ended.
func (a *API) stop(x exchange) (any, error) {
	conn, _, err := http.NewResponseController(x.w).Hijack()
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	_, _ = io.WriteString(conn, "HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n")
	x.host.Stop()
	_, _ = io.Copy(io.Discard, conn)
	return nil, nil
}

func (a *API) logs(x exchange) (any, error) {
	query, count := x.URL.Query(), 50
	if err := numbers(query, map[string]*int{"lines": &count}); err != nil {
		return nil, err
	}
	name := query.Get("integration")
	if name != logbook.Daemon {
		if _, err := a.Admin.Integrations.Status(x.caller, name); err != nil {
			return nil, err
		}
	}
	ctx, stop := x.endless()
	defer stop()
	lines, later := a.Logs.Tail(ctx, name, count)
	x.w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	for _, line := range lines {
		x.writeLine([]byte(line))
	}
	if !query.Has("follow") {
		return nil, nil
	}
	x.flush()
	for line := range later {
		x.writeLine([]byte(line))
		x.flush()
	}
	return nil, nil
}

// Failures to write are not reported: the client is gone, and the request's context says so.
func (x exchange) writeLine(line []byte) { _, _ = x.w.Write(append(line, '\n')) }
func (x exchange) flush()                { _ = http.NewResponseController(x.w).Flush() }

func (a *API) settings(exchange) (any, error) { return a.Admin.Settings.Get(), nil }

func (a *API) changeSettings(x exchange) (any, error) {
	var values map[string]string
	if err := x.decode(&values); err != nil {
		return nil, err
	}
	x.subject.detail = strings.Join(slices.Sorted(maps.Keys(values)), ", ")
	if err := a.Admin.Settings.Set(x.Context(), x.caller, values); err != nil {
		return nil, err
	}
	x.subject.detail = string(rawjson.Marshal(values)) // only values that were accepted are known to be no secret
	return a.Admin.Settings.Get(), nil
}
