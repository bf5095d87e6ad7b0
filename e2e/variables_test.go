package e2e

import "testing"

func TestOnlyUsingAVariableChangesItForOthers(t *testing.T) {
	u := newUser(t)
	u.ok("up", "--no-open") // so that the daemon has no value of its own
	u.with("REGION=staging").addFixture("f", "--env", "REGION", "--")
	agent := u.http(modern, "/mcp?mode=all")
	region := func() string { return agent.text("f_env", `{"name":"REGION"}`) }
	equal(t, region(), "staging")

	elsewhere := u.with("REGION=production")
	provider := u.write("p.yaml", ownManifest("Provider", "p", `{baseUrl: "https://models.example/v1"}`))
	for _, command := range [][]string{{"list"}, {"status"}, {"tools"}, {"search", "env"}, {"info", "f_env"}, {"doctor"}, {"audit"}, {"apply", "-f", provider}} {
		elsewhere.ok(command...)
		if now := region(); now != "staging" {
			t.Fatalf("%s moved the agent to %s", command[0], now)
		}
	}

	exported := u.write("f.yaml", u.ok("get", "integration", "-o", "yaml"))
	for _, command := range [][]string{
		{"call", "f_pid"}, {"execute", "return 1"}, {"script", `[{"id":"a","tool":"f_pid"}]`}, {"sync", "f"}, {"up", "--no-open"},
		{"add", "--", "fixture"}, {"apply", "-f", exported},
	} {
		u.with("REGION=" + command[0]).ok(command...)
		equal(t, region(), command[0])
	}
	u.with("REGION=connection").stdio(legacy, "mcp")
	equal(t, region(), "connection")
}
