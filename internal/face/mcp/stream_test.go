package mcp

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/toolwell/toolwell/internal/protocol/mcpwire"
	"github.com/toolwell/toolwell/internal/tool"
)

// stream connects an agent over pipes that hold nothing, so a write returns only once the other side has read it.
func (e *endpoint) stream() (requests io.Writer, answers *bufio.Scanner) {
	in, agentOut := io.Pipe()
	agentIn, out := io.Pipe()
	view, _ := member(false)
	go e.server.ServeStream(e.t.Context(), Stream{View: view, In: in, Out: out})
	e.t.Cleanup(func() {
		in.Close()
		out.Close()
	})
	return agentOut, bufio.NewScanner(agentIn)
}

func TestAnAgentThatDoesNotReadIsNotRead(t *testing.T) {
	// Long ids fill the room for refusals with few requests.
	const requests = 4000
	id := strings.Repeat("x", 4<<10)
	for name, format := range map[string]string{
		"past the limit": `{"jsonrpc":"2.0","id":"%s%d","method":"ping"}`,
		"in batches":     `[{"jsonrpc":"2.0","id":"%s%d","method":"ping"}]`,
		"bad envelope":   `{"jsonrpc":"2.0","id":"%s%d","method":"server/discover"}`,
		"unreadable":     `{"jsonrpc":"2.0","id":"%s%d","method":"ping","params":1}`,
	} {
		t.Run(name, func(t *testing.T) {
			withEndpoint(t, func(e *endpoint) {
				in, answers := e.stream()
				var sent atomic.Int64
				go func() {
					for i := range requests {
						fmt.Fprintf(in, format+"\n", id, i)
						sent.Add(1)
					}
				}()
				synctest.Wait()
				if most := int64(mcpwire.MaxInFlight + 8<<20/len(id) + 10); sent.Load() > most {
					e.t.Fatalf("%d requests were read, want at most %d", sent.Load(), most)
				}
				for i := range requests { // none is lost once the agent reads
					if !answers.Scan() {
						e.t.Fatalf("the answers end after %d", i)
					}
				}
			})
		})
	}
}

func TestRefusalsDoNotDelayACancellation(t *testing.T) {
	withEndpoint(t, func(e *endpoint) {
		var cancelled atomic.Bool
		e.Server.OnCall = func(ctx context.Context, _ tool.Request) (tool.Result, error) {
			<-ctx.Done()
			cancelled.Store(true)
			return tool.Result{}, ctx.Err()
		}
		in, answers := e.stream()
		fmt.Fprintln(in, `{"jsonrpc":"2.0","id":"call","method":"tools/call","params":{"name":"s_look"}}`)
		synctest.Wait()
		for i := range mcpwire.MaxInFlight {
			fmt.Fprintf(in, `{"jsonrpc":"2.0","id":%d,"method":"ping"}`+"\n", i)
		}
		fmt.Fprintln(in, `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":"call"}}`)
		synctest.Wait()
		if !cancelled.Load() {
			e.t.Error("the call goes on")
		}
		refused := 0
		for i := 0; i < mcpwire.MaxInFlight && answers.Scan(); i++ {
			refused += strings.Count(answers.Text(), "1024 requests in flight")
		}
		if refused != 1 {
			e.t.Errorf("%d of 1,025 requests were refused", refused)
		}
	})
}
