package mcp

import (
	"net/http"
	"testing"
	"time"

	"github.com/toolwell/toolwell/internal/protocol/mcpwire"
	"github.com/toolwell/toolwell/internal/tool"
	"github.com/toolwell/toolwell/internal/tool/tooltest"
)

func TestAnswerAsPlainJSON(t *testing.T) {
	simulate(t, "in a session", legacyHTTP, func(t *testing.T, s *server) {
		s.faults[mcpwire.CallTool] = func(m *message) (*http.Response, error) {
			return m.respond(http.StatusOK, "application/json; charset=utf-8", "{\n\"jsonrpc\":\"2.0\",\"id\":"+string(m.ID)+",\n\"result\":"+done+"}"), nil
		}
		call, request := s.startCall(s.connect(), tool.Agent{})
		call.wantResult(t, done)
		header := request.request.Header
		wantList(t, "headers", []string{header.Get("Accept"), header.Get("Mcp-Session-Id"), header.Get("Mcp-Protocol-Version")},
			"application/json, text/event-stream", "session-1", "2025-11-25")
	})
}

func TestLostRequestStream(t *testing.T) {
	lose := func(s *server) (*runningCall, *message) {
		call, request := s.startCall(s.connect(), tool.Agent{})
		s.untaken("GET")
		request.stream.write("id: event-7\nretry: 3000\ndata:\n\n")
		request.stream.end()
		return call, request
	}
	simulate(t, "a legacy one is resumed when the server says", legacyHTTP, func(t *testing.T, s *server) {
		call, request := lose(s)
		time.Sleep(3*time.Second - time.Millisecond)
		s.wantNo("GET")
		time.Sleep(time.Millisecond)
		resumed := s.take("GET")
		wantEqual(t, "Last-Event-ID", resumed.request.Header.Get("Last-Event-ID"), "event-7")
		request.stream = resumed.stream
		request.reply(done)
		call.wantResult(t, done)
		s.wantNo(mcpwire.CallTool)
	})
	simulate(t, "a legacy one cannot be resumed", legacyHTTP, func(t *testing.T, s *server) {
		s.faults["GET"] = answering(http.StatusMethodNotAllowed, "", "")
		call, _ := lose(s)
		tooltest.WantError(t, call.wait(), tool.Unavailable, "the call may have run")
		s.wantNo(mcpwire.CallTool)
	})
	simulate(t, "a modern one is not resumed", modernHTTP, func(t *testing.T, s *server) {
		call, _ := lose(s)
		tooltest.WantError(t, call.wait(), tool.Unavailable, "the call may have run")
		s.wantNo("GET")
	})
}

func TestStandaloneStream(t *testing.T) {
	simulate(t, "is opened again, until that fails", legacyHTTP, func(t *testing.T, s *server) {
		s.connect()
		first := s.take("GET")
		first.stream.write("id: event-1\n")
		first.stream.notify(mcpwire.ToolsChanged, `{}`)
		first.stream.end()
		time.Sleep(time.Second)
		second := s.take("GET")
		wantEqual(t, "Last-Event-ID", second.request.Header.Get("Last-Event-ID"), "event-1")
		second.stream.notify(mcpwire.PromptsChanged, `{}`)
		second.stream.notify(mcpwire.ResourcesChanged, `{}`)
		wantList(t, "changes", s.changed.all(), "tools", "prompts", "resources")
		wantList(t, "ends", s.ended.all())

		s.faults["GET"] = answering(http.StatusNotFound, "", "")
		second.stream.end()
		time.Sleep(time.Minute)
		s.take("GET")
		wantList(t, "ends", s.ended.all(), "<nil>")
	})
	simulate(t, "is optional", legacyHTTP, func(t *testing.T, s *server) {
		s.faults["GET"] = answering(http.StatusMethodNotAllowed, "", "")
		s.connect()
		time.Sleep(time.Minute)
		s.take("GET")
		wantList(t, "ends", s.ended.all())
	})
}
