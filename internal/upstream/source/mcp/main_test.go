package mcp

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/toolwell/toolwell/internal/protocol/mcpwire"
	"github.com/toolwell/toolwell/internal/rawjson"
	"github.com/toolwell/toolwell/internal/tool"
)

func TestMain(m *testing.M) {
	if role := os.Getenv(roleVariable); role != "" {
		serveStdio(role)
		return
	}
	m.Run()
}

// dialect is a revision of MCP over one of its HTTP transports.
type dialect string

const (
	modernHTTP dialect = "modern"
	legacyHTTP dialect = "legacy"
	// legacySSE, like stdio, has one stream for all that the server says.
	legacySSE dialect = "sse"
)

var allDialects = []dialect{modernHTTP, legacyHTTP, legacySSE}

const (
	serverURL   = "https://mcp.test/mcp"
	serverInfo  = `{"name":"mock","version":"1"}`
	callTimeout = 30 * time.Second
	done        = `{"content":[{"type":"text","text":"done"}]}`
)

// server is an MCP server behind an in-memory [http.RoundTripper]. It does the handshake by itself, and leaves
// other requests open for the test to take and answer. Change its fields only while the client is idle.
type server struct {
	recorder
	t            *testing.T
	dialect      dialect
	options      Options
	capabilities string
	// handlers answer the requests of a method at once.
	handlers map[string]func(*message)
	// faults answer in the server's place, by MCP method or else by HTTP method.
	faults map[string]fault

	mu       sync.Mutex
	received []*message
	lastGET  *stream
}

type fault func(*message) (*http.Response, error)

// message is one HTTP request from the client. Its name is the MCP method, "response", "GET" or "DELETE".
type message struct {
	mcpwire.Message
	name    string
	request *http.Request
	stream  *stream // which carries the answer
	taken   bool
}

// simulate runs a subtest in fake time, which ends only if the client leaves no goroutine behind.
func simulate(t *testing.T, name string, d dialect, test func(*testing.T, *server)) {
	t.Helper()
	t.Run(name, func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) {
			s := &server{t: t, dialect: d, capabilities: `{"tools":{}}`, faults: map[string]fault{}}
			s.options = Options{Endpoint: tool.Endpoint{URL: serverURL, SSE: d == legacySSE}, HTTP: &http.Client{Transport: s}, Events: s.events()}
			s.handlers = map[string]func(*message){mcpwire.Initialize: s.answerInitialize}
			if d == modernHTTP {
				s.handlers = map[string]func(*message){mcpwire.Discover: s.answerDiscover, mcpwire.Initialize: refusing(mcpwire.CodeMethodNotFound)}
			}
			test(t, s)
		})
	})
}

func simulateEach(t *testing.T, dialects []dialect, test func(*testing.T, *server)) {
	t.Helper()
	for _, d := range dialects {
		simulate(t, string(d), d, test)
	}
}

func (s *server) answerDiscover(m *message) {
	m.reply(`{"resultType":"complete","supportedVersions":["2026-07-28"],"capabilities":` + s.capabilities +
		`,"instructions":"Be brief.","_meta":{"io.modelcontextprotocol/serverInfo":` + serverInfo + `}}`)
}

func (s *server) answerInitialize(m *message) {
	m.reply(`{"protocolVersion":"` + m.param("protocolVersion") + `","capabilities":` + s.capabilities + `,"instructions":"Be brief.","serverInfo":` + serverInfo + `}`)
}

func (s *server) RoundTrip(r *http.Request) (*http.Response, error) {
	m := &message{name: r.Method, request: r, stream: &stream{ctx: r.Context(), chunks: make(chan string, 1024)}}
	if r.Method == http.MethodPost {
		body, _ := io.ReadAll(r.Body)
		messages, _, err := mcpwire.Parse(body)
		if err != nil {
			s.t.Errorf("the client sent %s: %v", body, err)
			return nil, err
		}
		m.Message, m.name = messages[0], cmp.Or(messages[0].Method, "response")
	}
	s.record(m)
	if fault := s.faults[m.name]; fault != nil {
		return fault(m)
	}
	response := &http.Response{StatusCode: http.StatusOK, Header: http.Header{"Content-Type": {eventStream}}, Body: m.stream, Request: r}
	switch {
	case r.Method == http.MethodGet:
		if s.dialect == legacySSE {
			m.stream.write("event: endpoint\ndata: /messages?session=1\n\n")
		}
		return response, nil
	case s.dialect == legacySSE && r.URL.RequestURI() != "/messages?session=1":
		return m.respond(http.StatusMethodNotAllowed, "text/plain", ""), nil
	case s.dialect == legacySSE:
		m.stream, response = s.standalone(), m.respond(http.StatusAccepted, "", "")
	case s.dialect == legacyHTTP && m.Method == mcpwire.Initialize:
		response.Header.Set(mcpwire.HeaderSession, "session-1")
	case s.dialect == legacyHTTP && r.Header.Get(mcpwire.HeaderSession) != "session-1":
		return m.respond(http.StatusBadRequest, "application/json", rpcFailure(mcpwire.CodeServer)), nil
	case !m.IsRequest():
		return m.respond(http.StatusAccepted, "", ""), nil
	}
	if handle := s.handlers[m.Method]; handle != nil {
		handle(m)
	}
	return response, nil
}

func (s *server) record(m *message) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.received = append(s.received, m)
	if m.name == http.MethodGet {
		s.lastGET = m.stream
	}
}

// standalone returns the stream that belongs to no request.
func (s *server) standalone() *stream {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.lastGET
}

// untaken lets the client run until it is idle, and takes the messages of a name that it has sent since the last look.
func (s *server) untaken(name string) (found []*message) {
	synctest.Wait()
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, m := range s.received {
		if m.name == name && !m.taken {
			m.taken = true
			found = append(found, m)
		}
	}
	return found
}

// take returns the one new message of a name.
func (s *server) take(name string) *message {
	s.t.Helper()
	found := s.untaken(name)
	if len(found) != 1 {
		s.t.Fatalf("got %d of %s, want one; the client has sent %q", len(found), name, s.names())
	}
	return found[0]
}

func (s *server) wantNo(name string) {
	s.t.Helper()
	if found := s.untaken(name); len(found) > 0 {
		s.t.Errorf("the client sent %s", found[0].Line())
	}
}

// names lists all that the client has sent.
func (s *server) names() (names []string) {
	synctest.Wait()
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, m := range s.received {
		names = append(names, m.name)
	}
	return names
}

func (s *server) tryConnect() (*Client, error) {
	client, err := Connect(s.t.Context(), s.options)
	s.t.Cleanup(func() {
		if client != nil {
			client.Close()
		}
		time.Sleep(time.Minute) // for bodies that are still being drained
	})
	synctest.Wait()
	return client, err
}

func (s *server) connect() *Client {
	s.t.Helper()
	client, err := s.tryConnect()
	must(s.t, err)
	return client
}

// param returns the text at a path of the params, in gjson's syntax.
func (m *message) param(path string) string { return rawjson.View(m.Params).Get(path).String() }

func (m *message) reply(result string) {
	m.stream.send(mcpwire.Message{ID: m.ID, Result: rawjson.Value(result)})
}

func (m *message) respond(status int, contentType, body string) *http.Response {
	return &http.Response{
		StatusCode: status, Status: fmt.Sprint(status, " ", http.StatusText(status)), Request: m.request,
		Header: http.Header{"Content-Type": {contentType}}, Body: io.NopCloser(strings.NewReader(body)),
	}
}

func replying(result string) func(*message) { return func(m *message) { m.reply(result) } }

func refusing(code int) func(*message) {
	return func(m *message) { m.stream.send(mcpwire.Fail(m.ID, mcpwire.NewError(code, "no", nil))) }
}

func answering(status int, contentType, body string) fault {
	return func(m *message) (*http.Response, error) { return m.respond(status, contentType, body), nil }
}

func refuseConnection(*message) (*http.Response, error) {
	return nil, &net.OpError{Op: "dial", Net: "tcp", Err: errors.New("connection refused")}
}

// rpcFailure is the body of an HTTP error that names no request.
func rpcFailure(code int) string {
	return string(mcpwire.Fail(nil, mcpwire.NewError(code, "no", nil)).Encode("", ""))
}

// stream is the body of a response of server-sent events. Like a real one, it fails once its request is cancelled.
type stream struct {
	ctx    context.Context
	chunks chan string
	unread bytes.Buffer
}

func (s *stream) Read(p []byte) (int, error) {
	if s.unread.Len() == 0 {
		select {
		case chunk := <-s.chunks:
			s.unread.WriteString(chunk) // an empty one gives io.EOF
		case <-s.ctx.Done():
			return 0, s.ctx.Err()
		}
	}
	return s.unread.Read(p)
}

func (s *stream) Close() error           { return nil }
func (s *stream) write(text string)      { s.chunks <- text }
func (s *stream) end()                   { s.write("") }
func (s *stream) send(m mcpwire.Message) { s.write(string(m.Event())) }

// notify sends a notification, and lets the client handle it.
func (s *stream) notify(method, params string) {
	s.send(mcpwire.Message{Method: method, Params: rawjson.Value(params)})
	synctest.Wait()
}

// ask sends a request of the server's own, and lets the client handle it.
func (s *stream) ask(id, method string) {
	s.send(mcpwire.Message{ID: rawjson.String(id), Method: method, Params: rawjson.Value(`{"message":"Sure?"}`)})
	synctest.Wait()
}

// transcript is a list of lines that goroutines add to.
type transcript struct {
	mu    sync.Mutex
	lines []string
}

func (l *transcript) add(line string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.lines = append(l.lines, line)
}

func (l *transcript) all() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.lines)
}

// recorder keeps a client's [tool.Events]. An end without a cause is kept as "<nil>".
type recorder struct{ logged, changed, ended transcript }

func (r *recorder) events() tool.Events {
	names := map[tool.Lists]string{tool.ToolList: "tools", tool.PromptList: "prompts", tool.ResourceList: "resources"}
	return tool.Events{
		Log:     r.logged.add,
		Changed: func(lists tool.Lists) { r.changed.add(names[lists]) },
		Ended:   func(cause error) { r.ended.add(fmt.Sprint(cause)) },
	}
}

const accepted = `{"action":"accept"}`

// testAgent notes what reaches it, and accepts each question after thinking for a while.
type testAgent struct {
	tool.Agent
	transcript
	thinks time.Duration
}

func newAgent(id string) *testAgent {
	a := &testAgent{}
	a.Agent = tool.Agent{
		ID:       id,
		Progress: func(params rawjson.Object) { a.add("progress " + string(params.Get("progress"))) },
		Notify:   func(_ string, params rawjson.Object) { a.add("log " + params.Text("data")) },
		Ask: func(ctx context.Context, method string, _ rawjson.Value) (rawjson.Value, error) {
			a.add(method)
			select {
			case <-time.After(a.thinks):
				return rawjson.Value(accepted), nil
			case <-ctx.Done():
				a.add("withdrawn")
				return nil, ctx.Err()
			}
		},
	}
	return a
}

func toolRequest(name string, agent tool.Agent) tool.Request {
	params := rawjson.Object{{Name: "name", Value: rawjson.String(name)}}
	return tool.Request{Method: mcpwire.CallTool, Params: params, Agent: agent, Timeout: callTimeout, Confirm: func() error { return nil }}
}

// runningCall is a call on a goroutine of its own.
type runningCall struct {
	cancel context.CancelFunc
	ended  chan struct{}
	result tool.Result
	err    error
	took   time.Duration
}

func startRequest(t *testing.T, client *Client, request tool.Request) *runningCall {
	ctx, cancel := context.WithCancel(t.Context())
	call := &runningCall{cancel: cancel, ended: make(chan struct{})}
	go func() {
		defer close(call.ended)
		start := time.Now()
		call.result, call.err = client.Call(ctx, request)
		call.took = time.Since(start)
	}()
	return call
}

// startCall calls a tool, and returns the call with its request as the server got it.
func (s *server) startCall(client *Client, agent tool.Agent) (*runningCall, *message) {
	s.t.Helper()
	return startRequest(s.t, client, toolRequest("work", agent)), s.take(mcpwire.CallTool)
}

func (c *runningCall) wait() error {
	<-c.ended
	return c.err
}

func (c *runningCall) wantResult(t *testing.T, want string) {
	t.Helper()
	must(t, c.wait())
	wantEqual(t, "the result", string(c.result.Value()), want)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantEqual[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s:\n got %v\nwant %v", what, got, want)
	}
}

func wantList(t *testing.T, what string, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("%s:\n got %q\nwant %q", what, got, want)
	}
}
