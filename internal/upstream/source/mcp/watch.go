package mcp

import (
	"context"
	"strings"
	"time"

	"github.com/toolwell/toolwell/internal/protocol/mcpwire"
	"github.com/toolwell/toolwell/internal/rawjson"
	"github.com/toolwell/toolwell/internal/system/panics"
	"github.com/toolwell/toolwell/internal/tool"
)

// watcher is one agent's subscription to a resource of a legacy server.
type watcher struct {
	uri     string
	updated func(rawjson.Object)
}

// Watch implements [tool.Watcher].
func (c *Client) Watch(ctx context.Context, uri string, updated func(rawjson.Object)) error {
	if c.modern() {
		return c.listen(ctx, mcpwire.Filter{URIs: []string{uri}}, controlTimeout, updated)
	}
	params := rawjson.Object{{Name: "uri", Value: rawjson.String(uri)}}
	w := &watcher{uri: uri, updated: updated}
	c.subscribing.Lock()
	defer c.subscribing.Unlock()
	shared := c.conn.setWatcher(w, true)
	if !shared {
		if _, err := c.conn.request(ctx, mcpwire.Subscribe, params, &exchange{timeout: controlTimeout}); err != nil {
			c.conn.setWatcher(w, false)
			return err
		}
	}
	context.AfterFunc(ctx, func() {
		defer panics.Handle(c.conn.fail)
		c.subscribing.Lock()
		defer c.subscribing.Unlock()
		shared := c.conn.setWatcher(w, false)
		if !shared {
			// If this fails, further updates find no watcher and are dropped.
			_, _ = c.conn.request(c.conn.ctx, mcpwire.Unsubscribe, params, &exchange{timeout: controlTimeout})
		}
	})
	return nil
}

// setWatcher adds or removes w, and reports whether another watcher has the same resource.
func (c *conn) setWatcher(w *watcher, present bool) (shared bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.watchers, w)
	for other := range c.watchers {
		shared = shared || other.uri == w.uri
	}
	if present {
		c.watchers[w] = true
	}
	return shared
}

func (c *conn) resourceUpdated(params rawjson.Object) {
	uri := params.Text("uri")
	c.mu.Lock()
	defer c.mu.Unlock()
	for w := range c.watchers {
		// An update may name a part of the resource that was subscribed to.
		if uri == w.uri || strings.HasPrefix(uri, strings.TrimSuffix(w.uri, "/")+"/") {
			w.updated(params)
		}
	}
}

// subscribeToListChanges asks a modern server to announce changes to its lists.
func (c *Client) subscribeToListChanges(ctx context.Context) {
	filter := mcpwire.Filter{
		Tools:     c.info.Declares("tools.listChanged"),
		Prompts:   c.info.Declares("prompts.listChanged"),
		Resources: c.info.Declares("resources.listChanged"),
	}
	if !filter.Tools && !filter.Prompts && !filter.Resources {
		return
	}
	if err := c.listen(c.conn.ctx, filter, time.Second, func(rawjson.Object) {}); err != nil && ctx.Err() == nil {
		c.conn.events.Log("the server's changes will go unnoticed until it is listed again: " + err.Error())
	}
}

// listen keeps a modern subscription open until ctx ends. It returns once the server has acknowledged or refused the
// subscription, and assumes success after patience.
func (c *Client) listen(ctx context.Context, filter mcpwire.Filter, patience time.Duration, updated func(rawjson.Object)) error {
	request := tool.Request{Method: mcpwire.Listen, Params: rawjson.Object{{Name: "notifications", Value: rawjson.Marshal(filter)}}}
	first := make(chan error, 1)
	report := func(err error) {
		select {
		case first <- err:
		default:
		}
	}
	go func() {
		defer panics.Handle(func(err error) {
			c.conn.fail(err)
			report(err)
		})
		for again := false; ; again = true {
			acknowledged := make(chan struct{}, 1)
			_, err := c.send(ctx, request, &exchange{onNotification: func(m mcpwire.Message) {
				if m.Method == mcpwire.ResourceUpdated {
					updated(mcpwire.WithMeta(rawjson.Members(m.Params), mcpwire.MetaSubscription, nil))
				} else if len(acknowledged) == 0 {
					acknowledged <- struct{}{}
					report(nil)
				}
			}})
			report(err)
			if len(acknowledged) == 0 && again && ctx.Err() == nil {
				c.conn.events.Ended(nil) // updates would be missed from now on, so have the pool reconnect
			}
			if len(acknowledged) == 0 || !sleep(ctx, defaultRetry) {
				return
			}
		}
	}()
	select {
	case err := <-first:
		return err
	case <-time.After(patience):
		return nil
	}
}
