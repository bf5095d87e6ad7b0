package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/toolwell/toolwell/internal/protocol/mcpwire"
	"github.com/toolwell/toolwell/internal/rawjson"
)

const eventStream = "text/event-stream"

// link carries a client's messages to the daemon, and hands it those that come back.
type link interface {
	send(ctx context.Context, m mcpwire.Message) error
	// close returns once all that the daemon sent has been received.
	close()
}

// stdioLink is a `toolwell mcp` process.
type stdioLink struct {
	in    io.WriteCloser
	ended chan struct{}
}

func startStdioLink(ctx context.Context, t *toolwell, c *client) (link, error) {
	in, out, err := t.spawn(ctx, roleToolwell, "mcp", "--mode", c.mode)
	if err != nil {
		return nil, err
	}
	l := &stdioLink{in: in, ended: make(chan struct{})}
	go func() {
		defer close(l.ended)
		if err := eachMessage(mcpwire.NewLineReader(c.gate.before(out)).Next, c.receive); err != nil {
			t.fail(err)
		}
	}()
	return l, nil
}

func (l *stdioLink) send(_ context.Context, m mcpwire.Message) error {
	_, err := l.in.Write(m.Line())
	return err
}

func (l *stdioLink) close() {
	_ = l.in.Close()
	<-l.ended
}

// httpLink is Streamable HTTP. Its send reads the response to the end.
type httpLink struct {
	*toolwell
	client  *client
	session string
}

func (l *httpLink) send(ctx context.Context, m mcpwire.Message) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, l.url+"?mode="+l.client.mode, bytes.NewReader(m.Line()))
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+l.token)
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Accept", "application/json, "+eventStream)
	request.Header.Set(mcpwire.HeaderVersion, l.client.revision())
	if l.client.modern {
		mcpwire.SetHeaders(request.Header, m.Method, rawjson.Members(m.Params), nil)
	} else if l.session != "" {
		request.Header.Set(mcpwire.HeaderSession, l.session)
	}
	response, err := l.http.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusMultipleChoices {
		return fmt.Errorf("the daemon answered HTTP %s", response.Status)
	}
	if m.Method == mcpwire.Initialize {
		l.session = response.Header.Get(mcpwire.HeaderSession)
	}
	body := l.client.gate.before(response.Body)
	if response.Header.Get("Content-Type") != eventStream {
		return eachMessage(mcpwire.NewLineReader(body).Next, l.client.receive)
	}
	events := mcpwire.NewEventReader(body)
	return eachMessage(func() ([]byte, error) {
		event, err := events.Next()
		return event.Data, err
	}, l.client.receive)
}

// close leaves the session to the daemon, as many agents do.
func (l *httpLink) close() {}

// eachMessage hands on the messages of every frame, up to the end of the input or the first error.
func eachMessage(next func() ([]byte, error), take func(mcpwire.Message) error) error {
	for {
		frame, err := next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		messages, _, err := mcpwire.Parse(frame)
		if err != nil {
			return err
		}
		for _, m := range messages {
			if err := take(m); err != nil {
				return err
			}
		}
	}
}
