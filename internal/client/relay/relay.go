// Package relay is `toolwell mcp`: it copies an agent's lines to the daemon and back, and hides a
// restart of the daemon from the agent.
package relay

import (
	"context"
	"io"
	"sync"
	"time"

	"github.com/toolwell/toolwell/internal/client"
	"github.com/toolwell/toolwell/internal/face/mcp"
	"github.com/toolwell/toolwell/internal/protocol/mcpwire"
)

// lookEvery is how often a front without a daemon looks for one that another process has started.
// It starts one itself only when its agent speaks, so that `toolwell stop` holds.
const lookEvery = 250 * time.Millisecond

type front struct {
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
	ended chan struct{} // closed when all that it owed the agent has been answered
}

// Run relays until the agent has closed its input and had its answers, or ctx ends.
func Run(ctx context.Context, daemon *client.Client, stream client.Stream, in io.Reader, out io.Writer) error {
	ctx, end := context.WithCancelCause(ctx)
	defer end(nil)
	f := &front{daemon: daemon, stream: stream, out: out, end: end}
	f.mu.Lock()
	err := f.connect(ctx, true)
	f.mu.Unlock()
	if err != nil {
		return err
	}
	go f.readAgent(ctx, in)
	<-ctx.Done()
	return nil
}

func (f *front) readAgent(ctx context.Context, in io.Reader) {
	for reader := mcpwire.NewLineReader(in); ; {
		var messages []mcpwire.Message
		line, err := reader.Next()
		if err == nil {
			messages, _, err = mcpwire.Parse(line)
		}
		if failure := mcpwire.AsParseError(err); failure != nil {
			f.tell(failure.Reply().Line())
		} else if err != nil {
			break
		} else {
			f.forward(ctx, append(line, '\n'), messages)
		}
	}
	f.mu.Lock()
	last := f.link
	f.closing = true
	f.mu.Unlock()
	if last != nil {
		_, _ = last.conn.Write(mcpwire.Message{Method: mcp.EndOfInput}.Line())
		<-last.ended
	}
	f.end(nil)
}

// forward sends a line to the daemon. It tries again only if the write fails, as then none got it.
func (f *front) forward(ctx context.Context, line []byte, messages []mcpwire.Message) {
	f.mu.Lock()
	defer f.mu.Unlock()
	var err error
	for range 3 {
		if f.link != nil && f.ledger.enter(messages) {
			if _, err = f.link.conn.Write(line); err == nil || !f.ledger.withdraw(messages) {
				return
			}
		}
		if f.link != nil {
			f.link.conn.Close()
			<-f.link.ended
			f.link = nil
		}
		if !needsAnswer(messages) {
			f.ledger.note(messages)
			return
		}
		if err = f.connect(ctx, true); err != nil {
			break
		}
	}
	for _, m := range messages {
		if m.IsRequest() {
			f.fail(m, "Toolwell's daemon cannot be reached, so the request was not sent", err)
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

// connect opens a link, and tells the daemon again what the agent had set up. The lock must be held.
func (f *front) connect(ctx context.Context, start bool) error {
	f.stream.Start = start
	conn, err := f.daemon.OpenStream(ctx, f.stream)
	if err != nil {
		return err
	}
	l := &link{conn: conn, ended: make(chan struct{})}
	f.link, f.stream.Resumed = l, true
	setup := f.ledger.reopen()
	go f.readDaemon(ctx, l)
	for _, m := range setup {
		_, _ = conn.Write(m.Line()) // a failure ends the link, and the next one starts over
	}
	return nil
}

func (f *front) readDaemon(ctx context.Context, l *link) {
	for reader := (wholeLines{from: l.conn}); ; {
		lines, err := reader.next(f.ledger.settle)
		if err != nil {
			break // with any line that was cut short
		}
		f.tell(lines)
	}
	l.conn.Close()
	for _, m := range f.ledger.close() {
		if m.IsRequest() {
			f.fail(m, "Toolwell's daemon stopped before it answered. The request may have run, and was not sent again", nil)
		} else {
			f.tell(m.Line())
		}
	}
	close(l.ended)

	for found := false; !found && ctx.Err() == nil; {
		time.Sleep(lookEvery)
		f.mu.Lock()
		if f.link == l {
			f.link = nil
		}
		found = f.link != nil || f.closing || f.connect(ctx, false) == nil
		f.mu.Unlock()
	}
}

func (f *front) fail(request mcpwire.Message, reason string, cause error) {
	if cause != nil {
		reason += ": " + cause.Error()
	}
	f.tell(mcpwire.Fail(request.ID, mcpwire.NewError(mcpwire.CodeInternal, reason, nil)).Line())
}

func (f *front) tell(line []byte) {
	f.outMu.Lock()
	defer f.outMu.Unlock()
	if _, err := f.out.Write(line); err != nil {
		f.end(err)
	}
}
