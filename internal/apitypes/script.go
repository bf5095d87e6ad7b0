package apitypes

import (
	"github.com/toolwell/toolwell/internal/rawjson"
	"github.com/toolwell/toolwell/internal/tool"
)

// Script is a list of tool calls to run in order.
type Script struct {
	// Steps is a list of {id, server, tool, arguments}, each with optional continueOnError, want, where and limit.
	Steps rawjson.Value `json:"steps"`
	// Full exempts the outputs from the output limit.
	Full bool `json:"full,omitzero"`
}

// DecisiveKeys implements [tool.Decisive].
func (Script) DecisiveKeys() []string { return []string{"steps"} }

// ScriptReport reports on each step that ran.
type ScriptReport struct {
	Steps []StepReport `json:"steps"`
	// StoppedAt is the id of the step whose failure ended the script.
	StoppedAt string `json:"stoppedAt,omitempty"`
}

// StepReport is the outcome of one step of a script.
type StepReport struct {
	ID     string `json:"id"`
	Server string `json:"server"`
	Tool   string `json:"tool"`
	// Output is the result's text, its shaped data, or the reason for a failure.
	Output  string `json:"output"`
	IsError bool   `json:"isError,omitzero"`
	// Payload names the saved output, if the result was over the output limit.
	Payload *tool.OutputRef `json:"payload,omitzero"`
	// Shaped is the envelope of a shaped result, without its data.
	Shaped rawjson.Value   `json:"shaped,omitzero"`
	Media  []rawjson.Value `json:"media,omitempty"`
}
