package mcp

import (
	"context"
	"log"
	"net/http"
	"testing"

	"github.com/toolwell/toolwell/internal/protocol/mcpwire"
	"github.com/toolwell/toolwell/internal/rawjson"
	"github.com/toolwell/toolwell/internal/tool"
	"github.com/toolwell/toolwell/internal/tool/tooltest"
)

const bugReport = "a bug in Toolwell"

// captureStacks sends the stacks of panics to the test's own output.
func captureStacks(t *testing.T) {
	before := log.Writer()
	log.SetOutput(t.Output())
	t.Cleanup(func() { log.SetOutput(before) })
}

var panickingAgent = tool.Agent{
	ID:       "buggy",
	Progress: func(rawjson.Object) { panic("bug") },
	Notify:   func(string, rawjson.Object) { panic("bug") },
	Ask:      func(context.Context, string, rawjson.Value) (rawjson.Value, error) { panic("bug") },
}

func panicking(*message) (*http.Response, error) { panic("bug") }

func TestPanicInAnAgentFailsOnlyItsCall(t *testing.T) {
	captureStacks(t)
	for _, test := range []struct {
		name     string
		dialects []dialect
		provoke  func(*message)
	}{
		{"progress", allDialects, func(m *message) { m.progress(1) }},
		{"a log line", allDialects, func(m *message) { m.stream.notify(mcpwire.Log, `{"level":"info","data":"x"}`) }},
		{"a question", []dialect{legacyHTTP, legacySSE}, func(m *message) { m.stream.ask("q", mcpwire.Elicit) }},
		{"input_required", []dialect{modernHTTP}, replying(needsInput)},
	} {
		t.Run(test.name, func(t *testing.T) {
			simulateEach(t, test.dialects, func(t *testing.T, s *server) {
				client := s.connect()
				call, request := s.startCall(client, panickingAgent)
				test.provoke(request)
				tooltest.WantError(t, call.wait(), tool.Internal, bugReport)

				next, request := s.startCall(client, tool.Agent{})
				request.reply(done)
				next.wantResult(t, done)
				wantList(t, "ends", s.ended.all())
			})
		})
	}
}

func TestPanicOverAQuestionOfNoKnownCallIsTheServersAnswer(t *testing.T) {
	captureStacks(t)
	for _, method := range []string{mcpwire.Elicit, mcpwire.ListRoots} {
		simulate(t, method, legacySSE, func(t *testing.T, s *server) {
			s.options.Owner = &panickingAgent
			client := s.connect()
			first, firstRequest := s.startCall(client, panickingAgent)
			second, secondRequest := s.startCall(client, panickingAgent)
			s.standalone().ask("q", method)
			s.wantRefusal(bugReport)
			firstRequest.reply(done)
			secondRequest.reply(done)
			first.wantResult(t, done)
			second.wantResult(t, done)
		})
	}
}

func TestPanicWhileSendingFailsOnlyThatCall(t *testing.T) {
	captureStacks(t)
	simulateEach(t, allDialects, func(t *testing.T, s *server) {
		client := s.connect()
		other, otherRequest := s.startCall(client, tool.Agent{})
		s.faults[mcpwire.CallTool] = panicking
		call, _ := s.startCall(client, tool.Agent{})
		tooltest.WantError(t, call.wait(), tool.Internal, bugReport)
		otherRequest.reply(done)
		other.wantResult(t, done)
	})
	simulate(t, "the handshake", modernHTTP, func(t *testing.T, s *server) {
		s.faults[mcpwire.Discover], s.faults[mcpwire.Initialize] = panicking, panicking
		_, err := s.tryConnect()
		tooltest.WantError(t, err, tool.Internal, bugReport)
	})
}

func TestPanicOutsideACallFailsTheConnection(t *testing.T) {
	captureStacks(t)
	for _, test := range []struct {
		name    string
		provoke func(*server, *Client)
	}{
		{"a list change", func(s *server, _ *Client) { s.standalone().notify(mcpwire.ToolsChanged, `{}`) }},
		{"logging a refused question", func(s *server, _ *Client) { s.standalone().ask("q", mcpwire.ListRoots) }},
		{"sending a cancellation", func(s *server, client *Client) {
			s.faults[mcpwire.Cancelled] = panicking
			call, _ := s.startCall(client, tool.Agent{})
			call.cancel()
		}},
		{"a subscriber", func(s *server, client *Client) {
			s.handlers[mcpwire.Subscribe] = replying(`{}`)
			must(s.t, client.Watch(s.t.Context(), notesURI, func(rawjson.Object) { panic("bug") }))
			s.standalone().notify(mcpwire.ResourceUpdated, `{"uri":"file:///notes"}`)
		}},
	} {
		t.Run(test.name, func(t *testing.T) {
			simulateEach(t, []dialect{legacyHTTP, legacySSE}, func(t *testing.T, s *server) {
				s.options.Events = tool.Events{
					Log: func(string) { panic("bug") }, Changed: func(tool.Lists) { panic("bug") },
					Ended: func(cause error) {
						s.ended.add(cause.Error())
						panic("a second bug")
					},
				}
				client := s.connect()
				call, _ := s.startCall(client, tool.Agent{})
				test.provoke(s, client)
				tooltest.WantError(t, call.wait(), tool.Internal, bugReport)
				wantList(t, "ends", s.ended.all(), call.err.Error())
			})
		})
	}
}

func TestPanicOverAChildsOutputFailsTheConnection(t *testing.T) {
	captureStacks(t)
	for output, name := range map[string]string{"stdout": "chatter", "stderr": "warn"} {
		t.Run(output, func(t *testing.T) {
			var seen recorder
			events := seen.events()
			events.Log = func(string) { panic("bug") }
			_, err := startChild(t, "plain", events).Call(t.Context(), toolRequest(name, tool.Agent{}))
			tooltest.WantError(t, err, tool.Internal, bugReport)
			wantList(t, "ends", seen.ended.all(), err.Error())
		})
	}
}
