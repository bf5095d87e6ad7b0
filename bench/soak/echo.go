package main

import (
	"fmt"
	"os"
	"strings"

	"github.com/toolwell/toolwell/internal/protocol/mcpwire"
	"github.com/toolwell/toolwell/internal/rawjson"
)

// order is the arguments of the tool "echo".
type order struct {
	Nonce uint64 `json:"nonce"`
	// Padding is how many bytes to add to the answer.
	Padding int `json:"padding,omitzero"`
	// Hold asks for no answer at all.
	Hold bool `json:"hold,omitzero"`
}

// echo is its result.
type echo struct {
	Nonce    uint64 `json:"nonce"`
	Upstream string `json:"upstream"`
	PID      int    `json:"pid"`
	Padding  string `json:"padding,omitzero"`
}

// echoServer is an MCP server of one revision, whatever its transport.
type echoServer struct {
	name, revision string
	// journal gets the nonce of each call before anything is said, unbuffered, so it survives a kill.
	journal *os.File
}

func newEchoServer(name, revision, journal string) (*echoServer, error) {
	// It must exist: an upstream that starts during the clean-up is not to bring it back.
	file, err := os.OpenFile(journal, os.O_APPEND|os.O_WRONLY, 0)
	return &echoServer{name, revision, file}, err
}

// serve returns what the server says to a request, in order.
func (e *echoServer) serve(request mcpwire.Message) []mcpwire.Message {
	hello := map[string]any{"capabilities": rawjson.Value(`{"tools":{}}`), "serverInfo": mcpwire.Implementation(e.name, "1")}
	switch modern := e.revision == mcpwire.Modern; {
	case request.Method == mcpwire.Discover && modern:
		hello["supportedVersions"] = []string{e.revision}
		return e.answer(request, hello)
	case request.Method == mcpwire.Initialize && !modern:
		hello["protocolVersion"] = e.revision
		return e.answer(request, hello)
	case request.Method == mcpwire.ListTools:
		return e.answer(request, map[string]any{"tools": rawjson.Value(`[{"name":"echo","inputSchema":{"type":"object"}}]`)})
	case request.Method == mcpwire.CallTool:
		return e.call(request)
	}
	return refuse(request, mcpwire.CodeMethodNotFound, "no such method")
}

func (e *echoServer) call(request mcpwire.Message) (said []mcpwire.Message) {
	params := rawjson.Members(request.Params)
	var asked order
	if err := rawjson.Unmarshal(params.Get("arguments"), &asked); err != nil {
		return refuse(request, mcpwire.CodeInvalidParams, err.Error())
	}
	if _, err := fmt.Fprintln(e.journal, asked.Nonce); err != nil {
		return refuse(request, mcpwire.CodeInternal, err.Error())
	}
	if token := params.Object("_meta").Get(mcpwire.MetaProgress); token != nil {
		progress := map[string]any{mcpwire.MetaProgress: token, "progress": 1, "message": fmt.Sprint(asked.Nonce)}
		said = append(said, mcpwire.Message{Method: mcpwire.Progress, Params: rawjson.Marshal(progress)})
	}
	if asked.Hold {
		return said
	}
	text := rawjson.Marshal(echo{asked.Nonce, e.name, os.Getpid(), strings.Repeat("x", asked.Padding)})
	return append(said, e.answer(request, map[string]any{"content": []map[string]string{{"type": "text", "text": string(text)}}})...)
}

func (e *echoServer) answer(request mcpwire.Message, result map[string]any) []mcpwire.Message {
	if e.revision == mcpwire.Modern {
		result["resultType"] = "complete"
	}
	return []mcpwire.Message{{ID: request.ID, Result: rawjson.Marshal(result)}}
}

func refuse(request mcpwire.Message, code int, reason string) []mcpwire.Message {
	return []mcpwire.Message{mcpwire.Fail(request.ID, mcpwire.NewError(code, reason, nil))}
}

// serveStdio is the upstream role.
func serveStdio(name, revision, journal string) error {
	server, err := newEchoServer(name, revision, journal)
	if err != nil {
		return err
	}
	return eachMessage(mcpwire.NewLineReader(os.Stdin).Next, func(m mcpwire.Message) error {
		if !m.IsRequest() {
			return nil
		}
		for _, said := range server.serve(m) {
			if _, err := os.Stdout.Write(said.Line()); err != nil {
				return err
			}
		}
		return nil
	})
}
