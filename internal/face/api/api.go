// Package api is the daemon's HTTP surface: the routes that the CLI uses, the ways to the MCP face,
// and the guard in front of them all.
package api

import (
	"errors"
	"io"
	"mime"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/toolwell/toolwell/internal/apitypes"
	"github.com/toolwell/toolwell/internal/face/chat"
	"github.com/toolwell/toolwell/internal/face/code"
	"github.com/toolwell/toolwell/internal/face/mcp"
	"github.com/toolwell/toolwell/internal/protocol/mcpwire"
	"github.com/toolwell/toolwell/internal/rawjson"
	"github.com/toolwell/toolwell/internal/service/admin"
	"github.com/toolwell/toolwell/internal/service/assist"
	"github.com/toolwell/toolwell/internal/service/doctor"
	"github.com/toolwell/toolwell/internal/service/gateway"
	"github.com/toolwell/toolwell/internal/service/identity"
	"github.com/toolwell/toolwell/internal/state/audit"
	"github.com/toolwell/toolwell/internal/system/logbook"
	"github.com/toolwell/toolwell/internal/tool"
)

// API serves one workspace.
type API struct {
	Gateway   *gateway.Gateway
	Assistant *assist.Assistant
	Admin     *admin.Admin
	Identity  *identity.Directory
	Doctor    doctor.Doctor
	Audit     *audit.Log
	Snippets  code.Runner
	MCP       *mcp.Server
	Logs      *logbook.Book
	// Closed is closed when the workspace is.
	Closed <-chan struct{}

	indexed   sync.Once
	byPattern map[string]route
}

// exchange is one request, from a caller that has been let in.
type exchange struct {
	w http.ResponseWriter
	*http.Request
	host   *Host
	caller *tool.Caller
	local  bool // it came over the socket
	// closing is closed when its streams are to end. It may be nil.
	closing <-chan struct{}
	// subject is where a handler says what it changes.
	subject *subject
}

// subject is what a change was made to. It never holds a secret.
type subject struct {
	integration, detail string
	// failure is set by a handler that has told its client of one in a reply of its own.
	failure error
	// unchanged is set if none was asked for after all.
	unchanged bool
}

// A handler returns the reply to encode, or nil if it has written its own.
type handler func(x exchange) (any, error)

// access says whose token opens a route on the port. Each opens those of the ones before it too.
type access int

const (
	anyone  access = iota - 3
	agents         // the call-only token of a personal install
	members        // of a team
	admins         // which is what a route takes unless it says otherwise
	operator
)

// install is the only kind that has a route.
type install int

const (
	personal install = iota + 1
	team
)

type route struct {
	pattern string
	handle  handler
	access  access
	where   install
	// change names what it does to the configuration, if anything.
	change string
	// usesUpstreams has the variables of the user's process remembered, for callers that have none.
	usesUpstreams bool
}

func (a *API) routes() []route {
	return slices.Concat(
		a.daemonRoutes(),
		a.integrationRoutes(),
		a.toolRoutes(),
		a.scriptRoutes(),
		a.suggestRoutes(),
		a.descriptionRoutes(),
		a.doctorRoutes(),
		a.policyRoutes(),
		a.secretRoutes(),
		a.oauthRoutes(),
		a.auditRoutes(),
		a.webRoutes(),
		a.manifestRoutes(),
		a.chatRoutes(),
		a.teamRoutes(),
		a.agentRoutes(),
	)
}

func (a *API) route(pattern string) route {
	a.indexed.Do(func() {
		a.byPattern = map[string]route{}
		for _, to := range a.routes() {
			a.byPattern[to.pattern] = to
		}
	})
	return a.byPattern[pattern]
}

func failureOf(err error) *apitypes.Failure {
	failure := tool.AsError(err)
	return &apitypes.Failure{Code: failure.Code, Message: failure.Message}
}

var statuses = map[tool.Code]int{
	tool.Invalid: http.StatusBadRequest, tool.NotFound: http.StatusNotFound, tool.Conflict: http.StatusConflict,
	tool.Denied: http.StatusForbidden, tool.Unavailable: http.StatusBadGateway, tool.Refused: http.StatusBadGateway,
	tool.NeedsAuth: http.StatusBadGateway, tool.Internal: http.StatusInternalServerError,
	tool.Limited: http.StatusTooManyRequests, tool.NoDatabase: http.StatusServiceUnavailable,
}

func fail(w http.ResponseWriter, r *http.Request, err error) {
	failure := tool.AsError(err)
	if failure.RetryAfter > 0 {
		w.Header().Set("Retry-After", strconv.Itoa(int(failure.RetryAfter.Seconds())))
	}
	failWith(w, r, statuses[failure.Code], failure)
}

func failWith(w http.ResponseWriter, r *http.Request, status int, failure *tool.Error) {
	if strings.HasPrefix(r.URL.Path, apitypes.ChatPrefix) {
		chat.Fail(w, status, failure)
	} else {
		reply(w, status, failureOf(failure))
	}
}

// reply returns how many of the bytes an agent would read.
func reply(w http.ResponseWriter, status int, body any) (size int) {
	var encoded rawjson.Value
	switch body := body.(type) {
	case tool.Outcome: // its result is spliced in, not encoded again
		encoded, size = rawjson.Object{{Name: "result", Value: body.Value()}, {Name: "saved", Value: rawjson.Marshal(body.Saved)}}.Value(), body.Size()
	default:
		encoded = rawjson.Marshal(body)
		size = len(encoded)
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(append(encoded, '\n'))
	return size
}

// decode reads a request's body.
func (x exchange) decode(into any) error {
	if kind, _, _ := mime.ParseMediaType(x.Header.Get("Content-Type")); kind != "application/json" {
		return tool.Errorf(tool.Invalid, "the Content-Type must be application/json")
	}
	body, err := io.ReadAll(http.MaxBytesReader(x.w, x.Body, mcpwire.MaxMessage))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return tool.Errorf(tool.Invalid, "the request is over the limit of %d MiB", mcpwire.MaxMessage>>20)
	} else if err != nil {
		return err
	}
	return tool.Decode(body, into)
}

// numbers reads whole numbers from a query. Those that it lacks stay as they are.
func numbers(query url.Values, into map[string]*int) (err error) {
	for name, number := range into {
		if !query.Has(name) {
			continue
		}
		if *number, err = strconv.Atoi(query.Get(name)); err != nil || *number < 0 {
			return tool.Errorf(tool.Invalid, "%s must be a whole number, 0 or more", name)
		}
	}
	return nil
}
