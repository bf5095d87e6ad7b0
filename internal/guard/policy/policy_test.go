package policy

import (
	"testing"

	"github.com/toolwell/toolwell/internal/tool"
)

func TestDecide(t *testing.T) {
	if (Verdict{}).Exposed {
		t.Error("the zero verdict exposes")
	}
	for _, c := range []struct {
		enabled                  bool
		only, exclude, blockedBy string
	}{
		{true, "", "", ""},
		{true, "Git", "", ""},
		{false, "", "", "disabled"},
		{true, "other", "", "connection"},
		{true, "", "git__DELETE_repo", "excludeTools"},
		{true, "", "*", "excludeTools"},
		{true, "", "*__del*e*", "excludeTools"},
		{true, "", "git__delete", ""},
		{true, "", "delete_repo", ""},
		{true, "", "git__delete_rep?", ""},
		{true, "", "*repo*repo", ""},
	} {
		in := tool.Integration{Name: "Git", Enabled: c.enabled, ExcludeTools: []string{c.exclude}}
		caller := AnyAgent()
		caller.Only = c.only
		verdict := Decide(caller, &in, &tool.Tool{Name: "delete_repo"}, Filters(&in)("delete_repo"))
		if verdict.BlockedBy != c.blockedBy || verdict.Exposed != (c.blockedBy == "") {
			t.Errorf("%+v: %+v", c, verdict)
		}
	}
}

func TestTheFirstCauseDecides(t *testing.T) {
	caller := tool.Caller{Principal: tool.Principal{ReadOnly: true}}
	in := tool.Integration{Name: "git", ReadOnly: true}
	state := ToolState{Excluded: true, Switch: tool.Off, Held: tool.HeldChanged, Rule: "git_*"}
	for i, step := range []struct {
		change    func()
		blockedBy string
	}{
		{func() {}, "no caller"},
		{func() { caller.Role = tool.RoleMember }, "disabled"},
		{func() { in.Enabled = true }, "excludeTools"},
		{func() { state.Excluded = false }, "read-only connection"},
		{func() { caller.ReadOnly = false }, "blocked"},
		{func() { state.Switch = tool.On }, "changed, not reviewed"},
		{func() { state.Held = "" }, ""},
		{func() { state.Switch, state.Held = "", tool.HeldNew }, "new, not reviewed"},
		{func() { state.Held = "" }, "read-only integration"},
		{func() { in.ReadOnly = false }, "rule git_*"},
		{func() { state.Rule = "" }, ""},
		{func() { state.Switch, caller.ReadOnly = tool.On, true }, "read-only connection"},
	} {
		step.change()
		if verdict := Decide(&caller, &in, &tool.Tool{Access: tool.Unknown}, state); verdict.BlockedBy != step.blockedBy || verdict.Exposed != (step.blockedBy == "") {
			t.Errorf("step %d: %+v", i, verdict)
		}
	}
}

func TestRules(t *testing.T) {
	for rule, matches := range map[string]bool{
		"*": true, "git_delete_*": true, "*_rep?": true, "g*d*o": true,
		"git_delete_repo?": false, "GIT_*": false, "delete_*": false, "*_delete": false,
	} {
		if CheckRule(rule) != nil || (Rules{rule}.Match("git_delete_repo") == rule) != matches {
			t.Errorf("%s: want %v", rule, matches)
		}
	}
	for _, rule := range []string{"git/*", "[a-z]*", `a\*`, "a b*"} {
		if CheckRule(rule) == nil {
			t.Errorf("%s was accepted", rule)
		}
	}
}
