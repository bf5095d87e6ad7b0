package apitypes

import (
	"github.com/toolwell/toolwell/internal/rawjson"
	"github.com/toolwell/toolwell/internal/tool"
)

// Script is what to run.
type Script struct {
	Steps rawjson.Value `json:"steps"`
	// Full exempts the outputs from the output limit.
	Full bool `json:"full,omitzero"`
}

// DecisiveKeys implements [tool.Decisive].
func (Script) DecisiveKeys() []string { return []string{"steps"} }

// ScriptReport tells of each step that had its turn.
type ScriptReport struct {
	Steps []StepReport `json:"steps"`
	// StoppedAt is the id of the step whose failure ended the script.
	StoppedAt string `json:"stoppedAt,omitempty"`
}

// StepReport is how a step went.
type StepReport struct {
	ID     string `json:"id"`
	Server string `json:"server"`
	Tool   string `json:"tool"`
	// Output is the result's text, its shaped data, or the reason for a failure.
	Output  string `json:"output"`
	IsError bool   `json:"isError,omitzero"`
	// Payload names what was too large to be the output, and was saved.
	Payload *tool.OutputRef `json:"payload,omitzero"`
	// Shaped is the envelope of a shaped result, less its data.
	Shaped rawjson.Value   `json:"shaped,omitzero"`
	Media  []rawjson.Value `json:"media,omitempty"`
}
