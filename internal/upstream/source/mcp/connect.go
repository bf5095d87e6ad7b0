// Package mcp is the source for MCP servers, over stdio, Streamable HTTP and HTTP+SSE. It speaks every revision, and
// returns results in the form of 2026-07-28. That revision is called modern here, and those that open with "initialize"
// legacy.
package mcp

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/toolwell/toolwell/internal/protocol/mcpwire"
	"github.com/toolwell/toolwell/internal/rawjson"
	"github.com/toolwell/toolwell/internal/system/panics"
	"github.com/toolwell/toolwell/internal/system/process"
	"github.com/toolwell/toolwell/internal/tool"
	"github.com/toolwell/toolwell/internal/version"
)

// probeTimeout is how long "server/discover" may go unanswered before "initialize" is tried too.
const probeTimeout = 2 * time.Second

// Options say which server to connect to, and how.
type Options struct {
	// Endpoint has its variables expanded.
	Endpoint tool.Endpoint
	// Environ is a command's whole environment. HTTP is the client for a URL, and adds the integration's headers.
	Environ []string
	HTTP    *http.Client
	// LastProtocol is the revision that the server spoke last time. A legacy one saves the probe.
	LastProtocol string
	// Owner is set for a server that belongs to one agent.
	Owner  *tool.Agent
	Events tool.Events
}

// Connect starts or reaches a server, and finds out which revision it speaks.
func Connect(ctx context.Context, options Options) (*Client, error) {
	endpoint := options.Endpoint
	first := connectMode{sse: endpoint.SSE, protocol: endpoint.Protocol}
	if first.protocol == "" && (first.sse || mcpwire.IsLegacy(options.LastProtocol)) {
		first.protocol = mcpwire.LatestLegacy
	}
	client, err := connect(ctx, options, first)
	if err == nil || ctx.Err() != nil || isFinal(err) {
		return client, err
	}

	second := first
	status, answered := errors.AsType[*statusError](err)
	switch {
	case errors.Is(err, errAlsoModern):
		second.protocol = mcpwire.Modern
	case errors.Is(err, errDiedOfProbe):
		second.protocol = mcpwire.LatestLegacy
	case endpoint.Protocol == "" && first.protocol != "" && wantsModern(err):
		second.protocol = ""
	case answered && !first.sse && status.status < http.StatusInternalServerError && endpoint.Protocol != mcpwire.Modern:
		second = connectMode{sse: true, protocol: cmp.Or(endpoint.Protocol, mcpwire.LatestLegacy)}
	default:
		return nil, err
	}
	client, secondErr := connect(ctx, options, second)
	if secondErr != nil && second.sse && !isFinal(secondErr) && tool.AsError(secondErr).Code != tool.Denied {
		return nil, err // the first failure says more about a server that has no event stream
	}
	return client, secondErr
}

// isFinal reports whether trying another transport or revision is pointless.
func isFinal(err error) bool {
	_, lost := errors.AsType[*finalError](err)
	return lost
}

// wantsModern reports whether a server that refused "initialize" may have moved on to 2026-07-28.
func wantsModern(err error) bool { return tool.AsError(err).RPC != nil }

// connectMode is one way to open a connection.
type connectMode struct {
	sse      bool
	protocol string // "" to probe
}

var (
	errAlsoModern  = errors.New("the server was slow to answer the probe")
	errDiedOfProbe = errors.New("the server exited when it was probed")
)

func connect(ctx context.Context, options Options, way connectMode) (*Client, error) {
	// Until the handshake succeeds, a failure is returned as an error and not reported through Events.Ended.
	var established atomic.Bool
	events := options.Events
	events.Ended = func(cause error) {
		defer panics.Log() // this also runs while another panic is being handled
		if established.Load() {
			options.Events.Ended(cause)
		}
	}
	c := &Client{conn: newConn(events, options.Owner), perClient: options.Owner != nil}
	endpoint := options.Endpoint
	server := remote{conn: c.conn, client: options.HTTP, url: endpoint.URL}
	var err error
	switch {
	case endpoint.Command != "":
		spec := process.Spec{Command: endpoint.Command, Args: endpoint.Args, Dir: endpoint.Dir, Env: options.Environ}
		if c.child, err = startStdio(c.conn, spec); err != nil {
			return nil, err
		}
	case way.sse:
		_, err = openSSE(ctx, server)
	default:
		c.streamable = &streamable{remote: server}
		c.conn.transport = c.streamable
	}
	if err == nil {
		err = c.handshake(ctx, way.protocol, options.LastProtocol == mcpwire.Modern)
	}
	established.Store(err == nil)
	if err == nil && c.conn.ctx.Err() == nil {
		return c, nil
	}
	if ctx.Err() != nil {
		err = context.Cause(ctx)
		if c.child != nil {
			err = c.child.explain(err.Error())
		}
	}
	err = cmp.Or(err, context.Cause(c.conn.ctx))
	c.Close()
	return nil, err
}

func (c *Client) handshake(ctx context.Context, protocol string, wasModern bool) (err error) {
	var hello rawjson.Object
	switch protocol {
	case "":
		hello, err = c.probe(ctx, wasModern)
	case mcpwire.Modern:
		hello, err = c.discover(ctx)
	default:
		hello, err = c.initialize(ctx, protocol)
	}
	if err != nil {
		return err
	}
	c.info = tool.Listing{
		Protocol:     cmp.Or(hello.Text("protocolVersion"), mcpwire.Modern),
		ServerInfo:   hello.Get("serverInfo"),
		Capabilities: hello.Get("capabilities"),
		Instructions: hello.Text("instructions"),
	}
	if info := hello.Object("_meta").Get(mcpwire.MetaServerInfo); info != nil {
		c.info.ServerInfo = info
	}
	c.conn.setRevision(c.info.Protocol)
	if c.modern() {
		c.subscribeToListChanges(ctx)
		return nil
	}
	if err := c.conn.transport.send(ctx, mcpwire.Message{Method: mcpwire.Initialized}, nil); err != nil {
		return err
	}
	if c.streamable != nil {
		c.streamable.listen(ctx)
	}
	return nil
}

// probe tries "server/discover" and falls back to "initialize". Silence may mean a legacy server or a slow start, so
// the first request stays open during the second.
func (c *Client) probe(ctx context.Context, wasModern bool) (rawjson.Object, error) {
	probing, cancel := context.WithCancel(ctx)
	defer cancel()
	var hello rawjson.Object
	discovered := make(chan error, 1)
	go func() {
		var err error
		defer func() { discovered <- err }()
		defer panics.Recover(&err)
		hello, err = c.discover(probing)
	}()
	patience := probeTimeout
	if wasModern {
		patience *= 10
	}
	select {
	case err := <-discovered:
		if err == nil || isFinal(err) {
			return hello, err
		}
		discovered <- err
	case <-time.After(patience):
	}

	legacy, err := c.initialize(ctx, mcpwire.LatestLegacy)
	if err != nil && tool.AsError(err).RPC != nil {
		time.AfterFunc(probeTimeout, cancel) // a slow modern server may still answer the probe
	} else {
		cancel()
	}
	modern := <-discovered == nil
	switch {
	case modern && err == nil:
		return nil, errAlsoModern // "initialize" has made this connection a legacy one
	case modern:
		return hello, nil
	case err != nil && c.child != nil && c.conn.ctx.Err() != nil:
		return nil, errDiedOfProbe
	}
	return legacy, err
}

func (c *Client) discover(ctx context.Context) (rawjson.Object, error) {
	offersModern := func(versions rawjson.Value) bool {
		return slices.ContainsFunc(rawjson.Elements(versions), func(v rawjson.Value) bool { return rawjson.Text(v) == mcpwire.Modern })
	}
	request := tool.Request{Method: mcpwire.Discover}
	hello, err := c.sendModern(ctx, request, &exchange{})
	if err != nil && offersModern(rawjson.Members(tool.AsError(err).RPC).Object("data").Get("supported")) {
		hello, err = c.sendModern(ctx, request, &exchange{})
	}
	if err == nil && !offersModern(hello.Get("supportedVersions")) {
		return nil, tool.Errorf(tool.Unavailable, "the server does not speak MCP %s", mcpwire.Modern)
	}
	return hello.Without("protocolVersion"), err
}

func (c *Client) initialize(ctx context.Context, protocol string) (rawjson.Object, error) {
	// An agent's capabilities are known only at each call, so declare all that Toolwell can relay.
	capabilities := rawjson.Members(rawjson.Value(`{"elicitation":{"form":{},"url":{}},"sampling":{"tools":{}}}`))
	if c.perClient {
		capabilities = capabilities.With("roots", rawjson.Value(`{"listChanged":true}`))
	}
	hello, err := c.conn.request(ctx, mcpwire.Initialize, rawjson.Object{
		{Name: "protocolVersion", Value: rawjson.String(protocol)},
		{Name: "capabilities", Value: capabilities.Value()},
		{Name: "clientInfo", Value: clientInfo()},
	}, &exchange{})
	spoken := hello.Text("protocolVersion")
	if err == nil && !mcpwire.IsLegacy(spoken) {
		return nil, tool.Errorf(tool.Unavailable, "the server speaks MCP %q; Toolwell speaks %s", spoken, strings.Join(mcpwire.Revisions, ", "))
	}
	return hello, err
}

func clientInfo() rawjson.Value { return mcpwire.Implementation("toolwell", version.Number) }
