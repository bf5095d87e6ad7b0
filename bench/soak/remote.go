package main

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"sync"
	"sync/atomic"

	"github.com/toolwell/toolwell/internal/protocol/mcpwire"
)

const remoteName = "remote"

// remote is the legacy upstream over Streamable HTTP. It loses its sessions and connections but
// never its listener, since the daemon remembers a refused connection for a minute.
type remote struct {
	url    string
	echo   *echoServer
	server *http.Server
	// session numbers the one session that it knows.
	session     atomic.Int64
	connections sync.Map
}

func startRemote(journal string) (*remote, error) {
	echo, err := newEchoServer(remoteName, mcpwire.LatestLegacy, journal)
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	r := &remote{url: "http://" + listener.Addr().String() + "/mcp", echo: echo}
	r.server = &http.Server{Handler: r, ReadHeaderTimeout: patience, ConnState: func(conn net.Conn, state http.ConnState) {
		switch state {
		case http.StateNew:
			r.connections.Store(conn, nil)
		case http.StateClosed:
			r.connections.Delete(conn)
		}
	}}
	go func() { _ = r.server.Serve(listener) }() // it ends only by being closed
	return r, nil
}

func (r *remote) close() {
	_ = r.server.Close()
	_ = r.echo.journal.Close()
}

func (r *remote) dropSession() { r.session.Add(1) }

func (r *remote) dropConnections() (dropped int64) {
	for conn := range r.connections.Range {
		_ = conn.(net.Conn).Close()
		dropped++
	}
	return dropped
}

func (r *remote) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	body, _ := io.ReadAll(request.Body) // one that was cut short does not parse
	messages, _, err := mcpwire.Parse(body)
	switch session := request.Header.Get(mcpwire.HeaderSession); {
	case request.Method != http.MethodPost:
		w.WriteHeader(http.StatusMethodNotAllowed)
	case err != nil:
		w.WriteHeader(http.StatusBadRequest)
	case session != "" && session != fmt.Sprint(r.session.Load()):
		w.WriteHeader(http.StatusNotFound)
	case !messages[0].IsRequest():
		w.WriteHeader(http.StatusAccepted)
	default:
		if messages[0].Method == mcpwire.Initialize {
			w.Header().Set(mcpwire.HeaderSession, fmt.Sprint(r.session.Add(1)))
		}
		if answered := respond(w, r.echo.serve(messages[0])); !answered {
			<-request.Context().Done()
		}
	}
}

// respond sends a lone answer as JSON, and anything else as events. A failed write means a dropped
// connection, which is the daemon's to notice.
func respond(w http.ResponseWriter, said []mcpwire.Message) (answered bool) {
	if len(said) == 1 && said[0].IsResponse() {
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(said[0].Line())
		return true
	}
	w.Header().Set("Content-Type", eventStream)
	for _, m := range said {
		_, _ = w.Write(m.Event())
		_ = http.NewResponseController(w).Flush()
		answered = m.IsResponse()
	}
	return answered
}
