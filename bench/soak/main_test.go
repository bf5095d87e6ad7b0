package main

import (
	"os"
	"testing"
	"time"
)

func TestMain(m *testing.M) {
	playRole(os.Args[1:])
	m.Run()
}

func TestSmallSoak(t *testing.T) {
	if testing.Short() {
		t.Skip("it runs a daemon and real processes")
	}
	found, err := run(t.Context(), options{clients: 4, calls: 2000, seed: 1, limit: 5 * time.Minute})
	if err != nil {
		t.Fatal(err)
	}
	t.Logf("\n%s", found)
	for what, count := range map[string]int{
		"kills":                  int(found.kills.Load()),
		"drops":                  int(found.drops.Load()),
		"cancelled calls":        int(found.cancelled.Load()),
		"calls with progress":    found.withProgress,
		"mcp_execute_tool calls": found.byRoute[viaExecuteTool],
		"execute calls":          found.byRoute[viaSnippet],
	} {
		if count == 0 {
			t.Errorf("the soak had no %s", what)
		}
	}
}
