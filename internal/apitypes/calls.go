package apitypes

import (
	"github.com/toolwell/toolwell/internal/rawjson"
	"github.com/toolwell/toolwell/internal/tool"
)

// PlaygroundRun is a snippet's run, as a person who tries it sees it.
type PlaygroundRun struct {
	// Result is what an agent would get, less the console's output.
	Result  tool.Result   `json:"result"`
	Saved   bool          `json:"saved"`
	Console string        `json:"console"`
	Steps   []SnippetStep `json:"steps"`
	MS      float64       `json:"ms"`
	// ToolBytes is the size of the values that tools gave the snippet, and SentBytes of the text that an agent would get.
	ToolBytes int `json:"toolBytes"`
	SentBytes int `json:"sentBytes"`
}

// CallRequest asks for a tool to be run.
type CallRequest struct {
	Tool      string        `json:"tool"`
	Arguments rawjson.Value `json:"arguments,omitzero"`
	Want      rawjson.Value `json:"want,omitzero"`
	Where     string        `json:"where,omitempty"`
	Limit     int           `json:"limit,omitzero"`
	// Full exempts the result from the output limit.
	Full bool `json:"full,omitzero"`
}

// DecisiveKeys implements [tool.Decisive].
func (CallRequest) DecisiveKeys() []string { return []string{"tool", "arguments"} }

// CallReply is the result of a tool or a snippet.
type CallReply struct {
	Result tool.Result `json:"result"`
	// Saved is set if the result was over the output limit and was saved, so that a notice takes its place.
	Saved bool `json:"saved"`
}

// ExecuteRequest asks for code to be run.
type ExecuteRequest struct {
	Code string `json:"code"`
	Full bool   `json:"full,omitzero"`
}

// DecisiveKeys implements [tool.Decisive].
func (ExecuteRequest) DecisiveKeys() []string { return []string{"code"} }

// SnippetStep is a call of a tool, or a lookup such as "search".
type SnippetStep struct {
	Name   string  `json:"name"`
	Lookup bool    `json:"lookup,omitzero"`
	Error  string  `json:"error,omitempty"`
	MS     float64 `json:"ms"`
	Bytes  int     `json:"bytes"`
}
