package main

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/toolwell/toolwell/internal/protocol/mcpwire"
	"github.com/toolwell/toolwell/internal/rawjson"
)

var errWithdrawn = errors.New("the client cancelled the call")

// manner is how a client connects.
type manner struct {
	http, modern bool
	mode         string
}

func (m manner) revision() string {
	if m.modern {
		return mcpwire.Modern
	}
	return mcpwire.LatestLegacy
}

func (m manner) String() string {
	if m.http {
		return m.revision() + " HTTP"
	}
	return m.revision() + " stdio"
}

// client is an agent that accounts for every message it gets, where an SDK would drop the stray ones.
type client struct {
	manner
	link link
	gate gate

	mu      sync.Mutex
	pending map[string]*exchange
}

// exchange is a request that has had no answer. A cancelled one stays, as it may still get one.
type exchange struct {
	answer chan mcpwire.Message
	// progress is the message of the one notification that is still due, if any.
	progress   string
	progressed func() error
}

func connect(ctx context.Context, t *toolwell, how manner) (_ *client, err error) {
	c := &client{manner: how, pending: map[string]*exchange{}}
	if how.http {
		c.link = &httpLink{toolwell: t, client: c}
	} else if c.link, err = startStdioLink(ctx, t, c); err != nil {
		return nil, err
	}
	if how.modern {
		return c, nil
	}
	ctx, cancel := context.WithTimeoutCause(ctx, patience, errImpatient)
	defer cancel()
	params := map[string]any{"protocolVersion": how.revision(), "capabilities": rawjson.EmptyObject, "clientInfo": mcpwire.Implementation("soak", "1")}
	answer, err := c.request(ctx, mcpwire.Message{ID: rawjson.Marshal(0), Method: mcpwire.Initialize, Params: rawjson.Marshal(params)}, &exchange{})
	if err != nil || answer.Error != nil {
		return nil, errors.Join(fmt.Errorf("a %s client cannot initialize: %s", how, answer.Error), err)
	}
	return c, c.link.send(ctx, mcpwire.Message{Method: mcpwire.Initialized})
}

// call returns a call's answer and whether progress came before it, or else errWithdrawn.
func (c *client) call(ctx context.Context, lane int, asked call) (_ mcpwire.Message, progressed bool, _ error) {
	id := rawjson.Marshal(lane)
	if asked.cancel { // its id is never free again
		id = rawjson.String(fmt.Sprint("cancelled-", asked.Nonce))
	}
	waiting, withdraw := context.WithCancelCause(ctx)
	defer withdraw(nil)
	x, meta := &exchange{}, map[string]any{}
	if asked.progress {
		meta[mcpwire.MetaProgress], x.progress = id, fmt.Sprint(asked.Nonce)
		x.progressed = func() error {
			if !asked.cancel {
				return nil
			}
			defer withdraw(errWithdrawn)
			if c.http && c.modern {
				return nil // hanging up says it
			}
			return c.link.send(context.WithoutCancel(ctx), mcpwire.Cancel(id, "no longer needed"))
		}
	}
	if c.modern {
		meta[mcpwire.MetaVersion], meta[mcpwire.MetaCapabilities] = mcpwire.Modern, rawjson.EmptyObject
	}
	params := asked.params()
	params["_meta"] = meta
	answer, err := c.request(waiting, mcpwire.Message{ID: id, Method: mcpwire.CallTool, Params: rawjson.Marshal(params)}, x)
	return answer, err == nil && x.progress == "", err
}

func (c *client) request(ctx context.Context, m mcpwire.Message, x *exchange) (mcpwire.Message, error) {
	x.answer = make(chan mcpwire.Message, 1)
	c.mu.Lock()
	c.pending[mcpwire.Key(m.ID)] = x
	c.mu.Unlock()
	if err := c.link.send(ctx, m); err != nil {
		return mcpwire.Message{}, err
	}
	select {
	case answer := <-x.answer:
		return answer, nil
	case <-ctx.Done():
		return mcpwire.Message{}, fmt.Errorf("it got no answer: %w", context.Cause(ctx))
	}
}

// receive takes a message from the daemon, and fails unless that very one was due.
func (c *client) receive(m mcpwire.Message) error {
	switch x := c.claim(m); {
	case x == nil:
		return fmt.Errorf("a %s client got a doubled or stray message: %.300s", c.manner, m.Line())
	case m.IsResponse():
		x.answer <- m
		return nil
	default:
		return x.progressed()
	}
}

func (c *client) claim(m mcpwire.Message) *exchange {
	c.mu.Lock()
	defer c.mu.Unlock()
	if m.IsResponse() {
		defer delete(c.pending, mcpwire.Key(m.ID))
		return c.pending[mcpwire.Key(m.ID)]
	}
	params := rawjson.Members(m.Params)
	x := c.pending[mcpwire.Key(params.Get(mcpwire.MetaProgress))]
	if m.Method != mcpwire.Progress || x == nil || x.progress == "" || x.progress != params.Text("message") {
		return nil
	}
	x.progress = ""
	return x
}
