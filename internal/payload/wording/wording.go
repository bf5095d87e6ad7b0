// Package wording finds the tools that need a better description, and checks proposed descriptions. An agent
// writes the text; this package never does.
package wording

import (
	"strings"

	"github.com/toolwell/toolwell/internal/tool"
)

// Lengths, in characters.
const (
	minDescription = 40
	maxDescription = 1024
	maxParameter   = 400
)

// Mode is what new text is for.
type Mode string

// The modes.
const (
	Rewrite  Mode = "rewrite"  // make the description and the parameters' descriptions clearer
	Compress Mode = "compress" // shorten the description, and leave the parameters alone
)

// MarshalText implements encoding.TextMarshaler.
func (m Mode) MarshalText() ([]byte, error) { return []byte(m), nil }

// UnmarshalText checks a mode's name.
func (m *Mode) UnmarshalText(text []byte) error {
	if *m = Mode(text); *m != Rewrite && *m != Compress {
		return tool.Errorf(tool.Invalid, "%.40q is not a mode: use rewrite or compress", text)
	}
	return nil
}

// Tool is a tool as its upstream defines it, with the wording that is saved for it, stale or not.
type Tool struct {
	tool.Tool
	Server string
	Saved  *tool.Wording
}

// FullName is "<integration>/<tool>".
func (t *Tool) FullName() string { return t.Server + "/" + t.Name }

// current returns the wording that is being served, or nil.
func (t *Tool) current() *tool.Wording {
	if t.Saved.Fits(&t.Tool) {
		return t.Saved
	}
	return nil
}

func length(text string) int { return len([]rune(strings.TrimSpace(text))) }
