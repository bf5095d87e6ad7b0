// Package mcp is the source for MCP servers: over stdio, Streamable HTTP and HTTP+SSE, in every
// revision. Whatever a server speaks, its results leave here in the form of 2026-07-28.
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

// probePatience is how long "server/discover" may go unanswered before "initialize" is tried too.
const probePatience = 2 * time.Second

// Options say which server to connect to, and how.
type Options struct {
	// Endpoint has its variables expanded.
	Endpoint tool.Endpoint
	// Environ is a command's whole environment; HTTP is the client for a URL, and adds its headers.
	Environ []string
	HTTP    *http.Client
	// LastProtocol is the revision that the server spoke before, which saves probing it.
	LastProtocol string
	// Owner is set for a server that belongs to one agent.
	Owner  *tool.Agent
	Events tool.Events
}

// Connect starts or reaches a server, and finds out which revision it speaks.
func Connect(ctx context.Context, options Options) (*Client, error) {
	endpoint := options.Endpoint
	first := attempt{sse: endpoint.SSE, protocol: endpoint.Protocol}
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
		second = attempt{sse: true, protocol: cmp.Or(endpoint.Protocol, mcpwire.LatestLegacy)}
	default:
		return nil, err
	}
	client, secondErr := connect(ctx, options, second)
	if secondErr != nil && second.sse && !isFinal(secondErr) && tool.AsError(secondErr).Code != tool.Denied {
		return nil, err // the first failure says more about a server that has no event stream
	}
	return client, secondErr
}

func isFinal(err error) bool {
	_, lost := errors.AsType[*unreachable](err)
	return lost
}

// wantsModern reports whether a server that refused "initialize" may have moved on to 2026-07-28.
func wantsModern(err error) bool { return tool.AsError(err).RPC != nil }

// attempt is one way to open a connection.
type attempt struct {
	sse      bool
	protocol string // "" to probe
}

var (
	errAlsoModern  = errors.New("the server was slow to answer the probe")
	errDiedOfProbe = errors.New("the server exited when it was probed")
)

func connect(ctx context.Context, options Options, way attempt) (*Client, error) {
	// A failed attempt is reported by its error, not as the end of a source.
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
	if err == nil && c.conn.life.Err() == nil {
		return c, nil
	}
	if ctx.Err() != nil {
		err = context.Cause(ctx)
		if c.child != nil {
			err = c.child.explain(err.Error())
		}
	}
	err = cmp.Or(err, context.Cause(c.conn.life))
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
	c.about = tool.Listing{
		Protocol:     cmp.Or(hello.Text("protocolVersion"), mcpwire.Modern),
		ServerInfo:   hello.Get("serverInfo"),
		Capabilities: hello.Get("capabilities"),
		Instructions: hello.Text("instructions"),
	}
	if info := hello.Object("_meta").Get(mcpwire.MetaServerInfo); info != nil {
		c.about.ServerInfo = info
	}
	c.conn.setRevision(c.about.Protocol)
	if c.modern() {
		c.hearChanges(ctx)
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

// probe tries 2026-07-28 and falls back to "initialize". Silence may mean a legacy server or a
// slow start, so the probe stays open meanwhile.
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
	patience := probePatience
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
		time.AfterFunc(probePatience, cancel) // its answer to the probe may be right behind
	} else {
		cancel()
	}
	modern := <-discovered == nil
	switch {
	case modern && err == nil:
		return nil, errAlsoModern // "initialize" has put this connection in the older era
	case modern:
		return hello, nil
	case err != nil && c.child != nil && c.conn.life.Err() != nil:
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
	// What an agent can answer is only known call by call, so offer all that can be relayed.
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
