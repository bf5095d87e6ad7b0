// Package policy makes the one decision whether a caller may see and call a tool.
package policy

import (
	"slices"
	"strings"

	"github.com/toolwell/toolwell/internal/tool"
)

// Verdict is a decision with its reason. The zero Verdict hides.
type Verdict struct {
	Exposed bool
	// BlockedBy names the cause in a word or two; Reason completes "The user has blocked it: …".
	BlockedBy string
	Reason    string
}

// Standing is what the user's decisions come to for one tool.
type Standing struct {
	Switch tool.Switch
	Held   tool.Hold
	// NotAllowed is set if it is outside its integration's allowedTools.
	NotAllowed bool
	// Rule is the first that matches it, if any does.
	Rule string
}

// Decide says whether a caller may reach one of an integration's tools or, if t is nil, the
// integration itself.
func Decide(caller *tool.Caller, in *tool.Integration, t *tool.Tool, standing Standing) Verdict {
	switch {
	case !in.Enabled:
		return Verdict{BlockedBy: "disabled", Reason: "its integration is disabled"}
	case caller.Only != "" && caller.Only != in.Name:
		return Verdict{BlockedBy: "connection", Reason: "this connection is limited to another integration"}
	case caller.Scope != nil && !slices.Contains(caller.Scope, in.Name):
		return Verdict{BlockedBy: "scope", Reason: "its integration is not one of those that this token or LLMClient may reach"}
	case t == nil:
	case standing.NotAllowed:
		return Verdict{BlockedBy: "allowedTools", Reason: "it is not allowed by its manifest's allowedTools"}
	case excluded(in, t):
		return Verdict{BlockedBy: "excludeTools", Reason: "it is excluded by the excludeTools configuration"}
	case caller.ReadOnly && t.Access != tool.Read:
		return Verdict{BlockedBy: "read-only connection", Reason: "this connection is read-only, and the tool is not declared as a read"}
	case standing.Switch == tool.On && standing.Held == "":
	case standing.Switch == tool.Off:
		return Verdict{BlockedBy: "blocked", Reason: "it is switched off"}
	case standing.Held == tool.HeldNew:
		return Verdict{BlockedBy: "new, not reviewed", Reason: "it is new, and waits for review"}
	case standing.Held != "":
		return Verdict{BlockedBy: "changed, not reviewed", Reason: "it has changed since it was approved, and waits for review"}
	case in.ReadOnly && t.Access != tool.Read:
		return Verdict{BlockedBy: "read-only integration", Reason: "its integration is read-only, and the tool is not declared as a read"}
	case standing.Rule != "":
		return Verdict{BlockedBy: "rule " + standing.Rule, Reason: "it matches the rule " + standing.Rule}
	}
	return Verdict{Exposed: true}
}

func excluded(in *tool.Integration, t *tool.Tool) bool {
	if len(in.ExcludeTools) == 0 {
		return false
	}
	name := strings.ToLower(in.Name + "__" + t.Name)
	for _, pattern := range in.ExcludeTools {
		if matches(strings.ToLower(pattern), name) {
			return true
		}
	}
	return false
}

// matches reports whether a pattern, in which only * is special, covers all of a name.
func matches(pattern, name string) bool {
	head, pattern, wild := strings.Cut(pattern, "*")
	rest, ok := strings.CutPrefix(name, head)
	if !ok || !wild {
		return ok && rest == ""
	}
	for {
		var part string
		if part, pattern, wild = strings.Cut(pattern, "*"); !wild {
			return strings.HasSuffix(rest, part)
		}
		if _, rest, ok = strings.Cut(rest, part); !ok {
			return false
		}
	}
}
