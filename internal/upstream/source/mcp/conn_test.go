package mcp

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/toolwell/toolwell/internal/protocol/mcpwire"
	"github.com/toolwell/toolwell/internal/rawjson"
	"github.com/toolwell/toolwell/internal/tool"
	"github.com/toolwell/toolwell/internal/tool/tooltest"
)

func TestAnswersFindTheirCalls(t *testing.T) {
	simulateEach(t, allDialects, func(t *testing.T, s *server) {
		client := s.connect()
		first, firstRequest := s.startCall(client, tool.Agent{})
		second, secondRequest := s.startCall(client, tool.Agent{})
		third, thirdRequest := s.startCall(client, tool.Agent{})

		const refusal = `{"code":-32602,"message":"no such tool","data":[1.0]}`
		thirdRequest.stream.send(mcpwire.Fail(thirdRequest.ID, rawjson.Value(refusal)))
		tooltest.WantError(t, third.wait(), tool.Refused, "no such tool (error -32602)")
		wantEqual(t, "the error object", string(tool.AsError(third.err).RPC), refusal)
		secondRequest.ID = rawjson.String(string(secondRequest.ID)) // as some servers return it
		secondRequest.reply(`{"n":2}`)
		second.wantResult(t, `{"n":2}`)
		firstRequest.reply(`{"n":1}`)
		first.wantResult(t, `{"n":1}`)
	})
}

// wantCancelled checks that the server was told in the way of its revision.
func (s *server) wantCancelled(request *message) {
	s.t.Helper()
	if s.dialect == modernHTTP {
		s.wantNo(mcpwire.Cancelled)
		wantEqual(s.t, "the request's stream", request.request.Context().Err(), context.Canceled)
	} else {
		wantEqual(s.t, "the cancelled id", s.take(mcpwire.Cancelled).param("requestId"), string(request.ID))
	}
}

func TestTimeoutCancelsTheCall(t *testing.T) {
	simulateEach(t, allDialects, func(t *testing.T, s *server) {
		client := s.connect()
		call, request := s.startCall(client, tool.Agent{})
		tooltest.WantError(t, call.wait(), tool.Unavailable, "no answer within 30s")
		wantEqual(t, "the wait", call.took, callTimeout)
		wantEqual(t, "NotRun", tool.AsError(call.err).NotRun, false)
		s.wantCancelled(request)

		next, nextRequest := s.startCall(client, tool.Agent{})
		request.reply(`{"late":true}`)
		nextRequest.reply(done)
		next.wantResult(t, done)
		time.Sleep(2 * callTimeout)
		s.wantNo(mcpwire.Cancelled)
	})
}

func TestCallerCancelsTheCall(t *testing.T) {
	simulateEach(t, allDialects, func(t *testing.T, s *server) {
		call, request := s.startCall(s.connect(), tool.Agent{})
		call.cancel()
		if err := call.wait(); !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
		s.wantCancelled(request)
	})
}

func TestCloseEndsCalls(t *testing.T) {
	simulateEach(t, allDialects, func(t *testing.T, s *server) {
		client := s.connect()
		call, _ := s.startCall(client, tool.Agent{})
		client.Close()
		tooltest.WantError(t, call.wait(), tool.Unavailable, "stopped before it answered")
		wantEqual(t, "NotRun of the call in flight", tool.AsError(call.err).NotRun, false)
		_, err := client.Call(t.Context(), toolRequest("work", tool.Agent{}))
		wantEqual(t, "NotRun of a later call", tool.AsError(err).NotRun, true)
		s.wantNo(mcpwire.CallTool)
		wantEqual(t, "the session is deleted", len(s.untaken("DELETE")) == 1, s.dialect == legacyHTTP)
	})
}

func TestStrayEventsAreSkipped(t *testing.T) {
	simulateEach(t, allDialects, func(t *testing.T, s *server) {
		call, request := s.startCall(s.connect(), tool.Agent{})
		request.stream.write(": keep-alive\n\ndata: not JSON\n\n")
		request.stream.write(fmt.Sprintf("event: other\ndata: {\"jsonrpc\":\"2.0\",\"id\":%s,\"result\":{}}\n\n", request.ID))
		request.stream.send(mcpwire.Message{ID: rawjson.Value("999"), Result: rawjson.EmptyObject})
		request.stream.notify("notifications/unknown", `{}`)
		request.reply(done)
		call.wantResult(t, done)
	})
}

func TestDamagedAnswerFailsOnlyItsCall(t *testing.T) {
	for _, test := range []struct{ name, frame, want string }{
		{"cut short", `{"jsonrpc":"2.0","id":%s,"result":{"content":[`, "the call ran, but its answer cannot be passed on"},
		{"no result", `{"jsonrpc":"2.0","id":%s}`, "no method, result or error"},
		{"not an object", `{"jsonrpc":"2.0","id":%s,"result":[]}`, "not a JSON object"},
	} {
		simulate(t, test.name, legacySSE, func(t *testing.T, s *server) {
			client := s.connect()
			other, otherRequest := s.startCall(client, tool.Agent{})
			call, request := s.startCall(client, tool.Agent{})
			request.stream.write("data: " + fmt.Sprintf(test.frame, request.ID) + "\n\n")
			tooltest.WantError(t, call.wait(), tool.Unavailable, test.want)
			otherRequest.reply(done)
			other.wantResult(t, done)
		})
	}
}

func TestLostSSEStreamEndsTheConnection(t *testing.T) {
	simulate(t, "with a call in flight", legacySSE, func(t *testing.T, s *server) {
		call, _ := s.startCall(s.connect(), tool.Agent{})
		s.standalone().end()
		tooltest.WantError(t, call.wait(), tool.Unavailable, "closed its event stream")
		wantEqual(t, "NotRun", tool.AsError(call.err).NotRun, false)
		wantEqual(t, "the first end, which blames nobody", s.ended.all()[0], "<nil>")
	})
}

func TestRefusalsThatAServerDoesNotTakeAreBounded(t *testing.T) {
	simulate(t, "the rest are dropped", legacyHTTP, func(t *testing.T, s *server) {
		s.faults["response"] = func(m *message) (*http.Response, error) {
			<-m.request.Context().Done()
			return nil, m.request.Context().Err()
		}
		call, request := s.startCall(s.connect(), tool.Agent{})
		for range maxQuestions + 1 {
			request.stream.write(`data: {"jsonrpc":"2.0","id":"q","method":"ping","params":1}` + "\n\n")
		}
		request.reply(done)
		call.wantResult(t, done)
		wantEqual(t, "refusals", len(s.untaken("response")), maxQuestions)
	})
}
