package mcp

import (
	"context"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/toolwell/toolwell/internal/protocol/mcpwire"
)

const (
	// keepAlive is how often a silent response shows clients and proxies that it is still coming.
	keepAlive = 15 * time.Second
	// closeGrace is how long a closing stream waits for an agent that is not reading.
	closeGrace = time.Second
)

// response is the [channel] of one HTTP request. It is plain JSON if the answer is the only message, and
// becomes an event stream as soon as another message precedes the answer.
type response struct {
	w     http.ResponseWriter
	timer *time.Timer

	mu     sync.Mutex
	events *mcpwire.Outbox
	closed bool
}

func newResponse(w http.ResponseWriter) *response {
	r := &response{w: w}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.timer = time.AfterFunc(keepAlive, func() {
		if events := r.stream(); events != nil {
			events.Post([]byte(":\n\n"))
			r.timer.Reset(keepAlive)
		}
	})
	return r
}

// stream makes the response an event stream. It returns nil if the response has already ended.
func (r *response) stream() *mcpwire.Outbox {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closed {
		return nil
	}
	if r.events == nil {
		r.w.Header().Set("Content-Type", "text/event-stream")
		r.w.Header().Set("X-Accel-Buffering", "no")
		r.events = mcpwire.NewOutbox(flusher{r.w})
		r.events.Post(nil) // sends the headers
	}
	return r.events
}

// setHeader has no effect once the response is a stream.
func (r *response) setHeader(name, value string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.events == nil {
		r.w.Header().Set(name, value)
	}
}

func (r *response) post(m mcpwire.Message) bool {
	events := r.stream()
	return events != nil && events.Post(m.Event())
}

func (r *response) send(ctx context.Context, m mcpwire.Message) error {
	if events := r.stream(); events != nil {
		return events.Send(ctx, m.Event())
	}
	return mcpwire.ErrNotWritten
}

// respond writes the replies that end the response. The status is ignored if the response is already a stream.
func (r *response) respond(ctx context.Context, status int, replies []mcpwire.Message, batch bool) {
	if events := r.seal(); events != nil {
		_ = events.Send(ctx, frame(replies, batch, mcpwire.EventPrefix, mcpwire.EventSuffix)...) // an error means that the agent is gone
	} else {
		writeJSON(r.w, status, frame(replies, batch, "", "")...)
	}
}

// acknowledge ends the response to messages that need no reply.
func (r *response) acknowledge() {
	if r.seal() == nil {
		writeJSON(r.w, http.StatusAccepted)
	}
}

func (r *response) seal() *mcpwire.Outbox {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.closed = true
	r.timer.Stop()
	return r.events
}

// close returns when nothing will write to the response any more.
func (r *response) close() {
	if events := r.seal(); events != nil {
		controller := http.NewResponseController(r.w)
		_ = controller.SetWriteDeadline(time.Now().Add(closeGrace))
		events.Close()
	}
}

type flusher struct{ w http.ResponseWriter }

func (f flusher) Write(data []byte) (int, error) {
	n, err := f.w.Write(data)
	if err == nil {
		err = http.NewResponseController(f.w).Flush()
	}
	return n, err
}

func writeJSON(w http.ResponseWriter, status int, body ...[]byte) {
	if body != nil {
		w.Header().Set("Content-Type", "application/json")
	}
	w.Header().Set("Content-Length", strconv.Itoa(mcpwire.Size(body)))
	w.WriteHeader(status)
	for _, part := range body {
		_, _ = w.Write(part)
	}
}
