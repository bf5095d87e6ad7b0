package mcp

import (
	"context"
	"testing"
	"time"

	"github.com/toolwell/toolwell/internal/protocol/mcpwire"
	"github.com/toolwell/toolwell/internal/rawjson"
	"github.com/toolwell/toolwell/internal/tool"
	"github.com/toolwell/toolwell/internal/tool/tooltest"
)

const notesURI = "file:///notes"

// subscribe watches notesURI, and returns the params of its updates and a way to stop.
func subscribe(t *testing.T, client *Client) (*transcript, context.CancelFunc) {
	t.Helper()
	ctx, stop := context.WithCancel(t.Context())
	updates := &transcript{}
	must(t, client.Watch(ctx, notesURI, func(params rawjson.Object) { updates.add(string(params.Value())) }))
	return updates, stop
}

// notifySubscriber sends a notification that belongs to a "subscriptions/listen" request.
func (m *message) notifySubscriber(method, members string) {
	m.stream.notify(method, `{`+members+`"_meta":{"io.modelcontextprotocol/subscriptionId":`+string(m.ID)+`}}`)
}

func acknowledge(m *message) {
	params := `{"notifications":` + m.param("notifications") + `,"_meta":{"io.modelcontextprotocol/subscriptionId":` + string(m.ID) + `}}`
	m.stream.send(mcpwire.Message{Method: mcpwire.Acknowledged, Params: rawjson.Value(params)})
}

func TestLegacySubscriptionIsShared(t *testing.T) {
	simulateEach(t, []dialect{legacyHTTP, legacySSE}, func(t *testing.T, s *server) {
		s.handlers[mcpwire.Subscribe], s.handlers[mcpwire.Unsubscribe] = replying(`{}`), replying(`{}`)
		client := s.connect()
		first, stopFirst := subscribe(t, client)
		second, stopSecond := subscribe(t, client)
		wantEqual(t, "the subscribed URI", s.take(mcpwire.Subscribe).param("uri"), notesURI)
		s.standalone().notify(mcpwire.ResourceUpdated, `{"uri":"file:///notes"}`)
		s.standalone().notify(mcpwire.ResourceUpdated, `{"uri":"file:///notes-old"}`)

		stopFirst()
		s.wantNo(mcpwire.Unsubscribe)
		s.standalone().notify(mcpwire.ResourceUpdated, `{"uri":"file:///notes/today"}`)
		stopSecond()
		wantEqual(t, "the unsubscribed URI", s.take(mcpwire.Unsubscribe).param("uri"), notesURI)
		wantList(t, "the first subscriber", first.all(), `{"uri":"file:///notes"}`)
		wantList(t, "the second subscriber", second.all(), `{"uri":"file:///notes"}`, `{"uri":"file:///notes/today"}`)
	})
}

func TestRefusedSubscriptionCanBeTriedAgain(t *testing.T) {
	for d, method := range map[dialect]string{legacyHTTP: mcpwire.Subscribe, modernHTTP: mcpwire.Listen} {
		simulate(t, string(d), d, func(t *testing.T, s *server) {
			s.handlers[method] = refusing(mcpwire.CodeInvalidParams)
			client := s.connect()
			for range 2 {
				tooltest.WantError(t, client.Watch(t.Context(), notesURI, func(rawjson.Object) {}), tool.Refused, "error -32602")
				s.take(method)
			}
			wantList(t, "ends", s.ended.all())
		})
	}
}

func TestModernSubscription(t *testing.T) {
	simulate(t, "is renewed when its stream is lost, and ends with its context", modernHTTP, func(t *testing.T, s *server) {
		s.handlers[mcpwire.Listen] = acknowledge
		updates, stop := subscribe(t, s.connect())
		first := s.take(mcpwire.Listen)
		wantEqual(t, "the filter", first.param("notifications"), `{"resourceSubscriptions":["file:///notes"]}`)
		first.notifySubscriber(mcpwire.ResourceUpdated, `"uri":"file:///notes/1",`)
		first.stream.end()
		time.Sleep(time.Second)
		second := s.take(mcpwire.Listen)
		second.notifySubscriber(mcpwire.ResourceUpdated, `"uri":"file:///notes/2",`)
		wantList(t, "updates", updates.all(), `{"uri":"file:///notes/1"}`, `{"uri":"file:///notes/2"}`)

		stop()
		s.wantCancelled(second)
		time.Sleep(time.Minute)
		s.wantNo(mcpwire.Listen)
		wantList(t, "ends", s.ended.all())
	})
	simulate(t, "to list changes ends the connection if it cannot be renewed", modernHTTP, func(t *testing.T, s *server) {
		s.capabilities = `{"tools":{"listChanged":true},"prompts":{}}`
		s.handlers[mcpwire.Listen] = acknowledge
		s.connect()
		request := s.take(mcpwire.Listen)
		wantEqual(t, "the filter", request.param("notifications"), `{"toolsListChanged":true}`)
		request.notifySubscriber(mcpwire.ToolsChanged, "")
		wantList(t, "changes", s.changed.all(), "tools")

		s.handlers[mcpwire.Listen] = refusing(mcpwire.CodeInternal)
		request.stream.end()
		time.Sleep(time.Minute)
		s.take(mcpwire.Listen)
		wantList(t, "ends", s.ended.all(), "<nil>")
	})
}
