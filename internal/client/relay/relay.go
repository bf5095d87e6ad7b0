// Package relay is `toolwell mcp`: it copies an agent's lines to the daemon and back, and hides a
// restart of the daemon from the agent.
package relay

import (
	"context"
	"io"
	"sync"
	"time"

	"github.com/toolwell/toolwell/internal/client"
	"github.com/toolwell/toolwell/internal/protocol/mcpwire"
)

// reconnectEvery is how often a relay without a daemon looks for one that another process has started.
// The relay starts a daemon only when its agent sends a request, so that it does not undo `toolwell stop`.
const reconnectEvery = 250 * time.Millisecond

type relay struct {
	daemon *client.Client
	stream client.Stream
	ledger ledger
	end    context.CancelCauseFunc

	outMu sync.Mutex
	out   io.Writer

	mu      sync.Mutex // held while writing to the daemon
	link    *link      // nil while there is no daemon
	closing bool       // the agent has closed its input
}

// link is one connection to the daemon.
type link struct {
	conn  io.ReadWriteCloser
	ended chan struct{} // closed when the link has ended and its pending requests have been failed
}

// Run relays until the agent has closed its input and had its answers, or ctx ends.
func Run(ctx context.Context, daemon *client.Client, stream client.Stream, in io.Reader, out io.Writer) error {
	ctx, end := context.WithCancelCause(ctx)
	defer end(nil)
	r := &relay{daemon: daemon, stream: stream, out: out, end: end}
	r.mu.Lock()
	err := r.connect(ctx, true)
	r.mu.Unlock()
	if err != nil {
		return err
	}
	go r.readAgent(ctx, in)
	<-ctx.Done()
	return nil
}

func (r *relay) readAgent(ctx context.Context, in io.Reader) {
	reader := mcpwire.NewLineReader(in)
	for {
		var messages []mcpwire.Message
		line, err := reader.Next()
		if err == nil {
			messages, _, err = mcpwire.Parse(line)
		}
		if failure := mcpwire.AsParseError(err); failure != nil {
			r.writeToAgent(failure.Reply().Line())
		} else if err != nil {
			break
		} else {
			r.forward(ctx, append(line, '\n'), messages)
		}
	}
	r.mu.Lock()
	last := r.link
	r.closing = true
	r.mu.Unlock()
	if last != nil {
		_, _ = last.conn.Write(mcpwire.Message{Method: mcpwire.EndOfInput}.Line())
		<-last.ended
	}
	r.end(nil)
}

// forward sends a line to the daemon. It tries again only if the write fails, since then no daemon got the line.
func (r *relay) forward(ctx context.Context, line []byte, messages []mcpwire.Message) {
	r.mu.Lock()
	defer r.mu.Unlock()
	var err error
	for range 3 {
		if r.link != nil && r.ledger.addRequests(messages) {
			_, err = r.link.conn.Write(line)
			if err == nil || !r.ledger.removeRequests(messages) {
				return
			}
		}
		if r.link != nil {
			r.link.conn.Close()
			<-r.link.ended
			r.link = nil
		}
		if !needsAnswer(messages) {
			r.ledger.fromAgent(messages)
			return
		}
		if err = r.connect(ctx, true); err != nil {
			break
		}
	}
	for _, m := range messages {
		if m.IsRequest() {
			r.fail(m, "Toolwell's daemon cannot be reached, so the request was not sent", err)
		}
	}
}

func needsAnswer(messages []mcpwire.Message) bool {
	for _, m := range messages {
		if m.IsRequest() {
			return true
		}
	}
	return false
}

// connect opens a link, and replays the requests that set up the agent's session. The lock must be held.
func (r *relay) connect(ctx context.Context, start bool) error {
	r.stream.Start = start
	conn, err := r.daemon.OpenStream(ctx, r.stream)
	if err != nil {
		return err
	}
	l := &link{conn: conn, ended: make(chan struct{})}
	r.link, r.stream.Resumed = l, true
	setup := r.ledger.reopen()
	go r.readDaemon(ctx, l)
	for _, m := range setup {
		_, _ = conn.Write(m.Line()) // a failure ends the link, and the next one starts over
	}
	return nil
}

func (r *relay) readDaemon(ctx context.Context, l *link) {
	reader := wholeLines{from: l.conn}
	for {
		lines, err := reader.next(r.ledger.fromDaemon)
		if err != nil {
			break // a line that was cut short is dropped
		}
		r.writeToAgent(lines)
	}
	l.conn.Close()
	for _, m := range r.ledger.close() {
		if m.IsRequest() {
			r.fail(m, "Toolwell's daemon stopped before it answered. The request may have run, and was not sent again", nil)
		} else {
			r.writeToAgent(m.Line())
		}
	}
	close(l.ended)

	for found := false; !found && ctx.Err() == nil; {
		time.Sleep(reconnectEvery)
		r.mu.Lock()
		if r.link == l {
			r.link = nil
		}
		found = r.link != nil || r.closing || r.connect(ctx, false) == nil
		r.mu.Unlock()
	}
}

func (r *relay) fail(request mcpwire.Message, reason string, cause error) {
	if cause != nil {
		reason += ": " + cause.Error()
	}
	r.writeToAgent(mcpwire.Fail(request.ID, mcpwire.NewError(mcpwire.CodeInternal, reason, nil)).Line())
}

func (r *relay) writeToAgent(line []byte) {
	r.outMu.Lock()
	defer r.outMu.Unlock()
	if _, err := r.out.Write(line); err != nil {
		r.end(err)
	}
}
