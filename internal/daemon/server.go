package daemon

import (
	"context"
	"log"
	"net"
	"net/http"
	"sync/atomic"
	"time"
)

// server is an HTTP server that also waits for the connections that its handlers have taken over.
type server struct {
	http.Server
	handling atomic.Int64
}

// newServer returns a server whose requests end with ctx.
func newServer(ctx context.Context, handler http.Handler, logger *log.Logger) *server {
	s := &server{Server: http.Server{
		ErrorLog: logger, ReadHeaderTimeout: 30 * time.Second,
		MaxHeaderBytes: 4 << 20, // a process's environment travels in a header
		BaseContext:    func(net.Listener) context.Context { return ctx },
	}}
	s.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.handling.Add(1)
		defer s.handling.Add(-1)
		handler.ServeHTTP(w, r)
	})
	return s
}

// start serves a listener until the listener or the server is closed.
func (s *server) start(listener net.Listener) { go func() { _ = s.Serve(listener) }() }

// stop gives the requests in flight a second to end.
func (s *server) stop() {
	grace, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	if s.Shutdown(grace) != nil {
		s.Close()
	}
}

// drain stops accepting requests, and reports whether the requests in flight ended in time.
func (s *server) drain(limit time.Duration) bool {
	ctx, cancel := context.WithTimeout(context.Background(), limit)
	defer cancel()
	defer s.Close()
	_ = s.Shutdown(ctx)
	for s.handling.Load() > 0 && ctx.Err() == nil {
		time.Sleep(5 * time.Millisecond)
	}
	return s.handling.Load() == 0
}
