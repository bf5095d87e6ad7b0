package policy

import "testing"

func TestGlobs(t *testing.T) {
	for _, c := range []struct {
		glob, name string
		want       bool
	}{
		{"get_*", "get_issue", true}, {"get_*", "Get_issue", false}, {"get_*", "forget_it", false}, {"get", "get_issue", false},
		{"docs://*", "docs://a/b\nc", true}, {"v?", "v密", true}, {"v?", "v", false}, {"a.b", "axb", false}, {"a|b", "a", false},
		{"v[0-9]", "v7", true}, {"v[!0-9]", "v7", false}, {"v[!0-9]", "vx", true}, {"[^a]", "^", true}, {"[^a]", "b", false},
		{"[]]", "]", true}, {"[*]", "x", false}, {"a[b", "a[b", true}, {`[\d]`, "7", false},
	} {
		if match, err := (Globs{"other", c.glob}).Compile(); err != nil || match(c.name) != c.want {
			t.Errorf("%q on %q: want %v; %v", c.glob, c.name, c.want, err)
		}
	}
	if match, err := (Globs{"*", "[z-a]"}).Compile(); err == nil || match("a") {
		t.Error("a broken set must be named, and allow nothing")
	}
}
