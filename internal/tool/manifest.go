package tool

import "github.com/toolwell/toolwell/internal/rawjson"

// Metadata is what a manifest says about a resource for people. Its JSON form, and that of the other types
// in this file, is stored: add fields, but never rename one.
type Metadata struct {
	Name        string              `json:"name"`
	Description string              `json:"description,omitempty"`
	Version     string              `json:"version,omitempty"`
	Tags        []string            `json:"tags,omitempty"`
	Annotations []map[string]string `json:"annotations,omitempty"`
}

// Declared is what an integration's manifest holds beyond the integration itself.
type Declared struct {
	Version     string              `json:"version,omitempty"`
	Annotations []map[string]string `json:"annotations,omitempty"`
	// MCPClient is the spec.config of a manifest of that kind.
	MCPClient rawjson.Value `json:"mcpClient,omitzero"`
}

// Stamp says who made a resource, and when, in milliseconds since 1970.
type Stamp struct {
	Owner    string `json:"owner"`
	Added    int64  `json:"added"`
	Modified int64  `json:"modified"`
}
