package catalog

import (
	"strings"
	"testing"
)

// Stored paths outlast any change here, but those of a config file are made anew at each start.
func TestPaths(t *testing.T) {
	paths := NewPaths()
	paths.Record("x_taken", Owner{"y", "z"})
	for _, c := range []struct{ integration, tool, want string }{
		{"github", "repos/list-for-org", "github_repos_list-for-org"},
		{"microsoft.docs.mcp", "__getPetById__", "microsoft_docs_mcp_getPetById"},
		{"aws", "aws___read", "aws_aws___read"},
		{"x", "工具", "x_tool"},
		{"x", "taken", "x_taken_906623"},
		{"mcp", "list_tools", "mcp_list_tools_a85b79"},
		{"x", strings.Repeat("a", 63), "x_" + strings.Repeat("a", 55) + "_78f7c9"},
	} {
		if got, isNew := paths.Assign(Owner{c.integration, c.tool}); got != c.want || !isNew {
			t.Errorf("%s/%s has the path %s", c.integration, c.tool, got)
		}
		if again, isNew := paths.Assign(Owner{c.integration, c.tool}); again != c.want || isNew {
			t.Errorf("%s moved to %s", c.want, again)
		}
	}
}
