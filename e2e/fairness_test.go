package e2e

import "testing"

func TestNobodyIsStarvedOfSnippets(t *testing.T) {
	m := newTeam(newUser(t))
	operator := m.at(m.replica(loopback), operatorToken)
	ours := operator.workspace("ours")
	heard := ours.addRemote("f")
	greedy := ours.enrol("ann", "member").stdio(legacy, "mcp")
	for range 32 {
		greedy.start("tools/call", toolCall("execute", `{"code":"await tools.f_pid(); await new Promise(r => setTimeout(r, 29000))"}`))
	}
	heard.await(t, "call", 32)
	// One has the greedy member's name, so that nothing hangs on the caller alone.
	for _, other := range []*user{ours.enrol("bob", "member"), operator.workspace("theirs").enrol("ann", "member")} {
		equal(t, other.ok("execute", "return 1"), "1")
	}
}
