package apitypes

import (
	"github.com/toolwell/toolwell/internal/rawjson"
	"github.com/toolwell/toolwell/internal/tool"
)

// ToolStatus is a tool, and whether agents can reach it.
type ToolStatus struct {
	Path        string      `json:"path"`
	Integration string      `json:"integration"`
	Tool        string      `json:"tool"`
	Description string      `json:"description"`
	Access      tool.Access `json:"access"`
	Enabled     bool        `json:"enabled"`
	BlockedBy   *string     `json:"blockedBy"`
}

// ToolFilter chooses tools. Its zero value chooses them all.
type ToolFilter struct {
	// Words must all occur in a tool's path or description.
	Words       string      `query:"q"`
	Integration string      `query:"integration"`
	Access      tool.Access `query:"access"`
	Enabled     *bool       `query:"enabled"`
	// Rule must match it, whether or not that is one of the workspace's rules.
	Rule   string `query:"rule"`
	Offset int    `query:"offset"`
	Limit  int    `query:"limit"`
}

// ToolPage is a page of the tools that match a filter.
type ToolPage struct {
	Total int          `json:"total"`
	Items []ToolStatus `json:"items"`
}

// ToolDetail is a tool with its definition, which only an administrator gets of a hidden one.
type ToolDetail struct {
	ToolStatus
	// Reason says why it is hidden.
	Reason       string        `json:"reason,omitempty"`
	Signature    string        `json:"signature"`
	InputSchema  rawjson.Value `json:"inputSchema,omitzero"`
	OutputSchema rawjson.Value `json:"outputSchema,omitzero"`
}
