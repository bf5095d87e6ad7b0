package apitypes

import "github.com/toolwell/toolwell/internal/tool"

// Policy is all that is in effect.
type Policy struct {
	Rules []string `json:"rules"`
	// Blocked and Allowed are the paths of the tools that are switched off and on.
	Blocked []string `json:"blocked"`
	Allowed []string `json:"allowed"`
	// ReadOnly and HideNewTools name integrations.
	ReadOnly     []string `json:"readOnly"`
	HideNewTools []string `json:"hideNewTools"`
}

// Effect is what came of blocking or unblocking a tool or a rule.
type Effect struct {
	// Ref is the tool's path, or the rule.
	Ref string `json:"ref"`
	// Matches counts the tools that it stands for, and Exposed those of them that agents can now reach.
	Matches int `json:"matches"`
	Exposed int `json:"exposed"`
}

// HeldTool is a tool that is held for review.
type HeldTool struct {
	Path        string    `json:"path"`
	Tool        string    `json:"tool"`
	Description string    `json:"description"`
	Held        tool.Hold `json:"held"`
	// Difference is a unified diff from its approved definition, which a new tool lacks, to its own.
	Difference string `json:"difference"`
	// Digest names this tool with this definition, for an [Approval].
	Digest string `json:"digest"`
}

// Approval releases tools from review.
type Approval struct {
	// Refs names the tools. Without any, all that wait are released.
	Refs []string `json:"refs,omitempty"`
	// Digests, if given, are those of the tools that the user was shown. Nothing is released unless every tool has one of them.
	Digests []string `json:"digests,omitzero"`
}

// Refs names tools, and where that makes sense, rules.
type Refs struct {
	Refs []string `json:"refs"`
}

// ShownTotal confirms a change to every tool that matches a filter.
type ShownTotal struct {
	// Total is the number of matching tools that the user was shown. If another number match now, nothing changes.
	Total int `json:"total"`
}
