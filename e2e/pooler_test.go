package e2e

import (
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/toolwell/toolwell/e2e/postgres"
)

// behindPooler returns the team with a plain URL of PgBouncer for its database.
func (m team) behindPooler() team {
	m.t.Helper()
	_, err := postgres.FindPooler()
	need(m.t, "PgBouncer", err)
	pooler, err := m.db.NewPooler()
	must(m.t, err)
	m.t.Cleanup(pooler.Close)
	return team{m.with("TOOLWELL_DATABASE=" + pooler.URL()), m.db}
}

func TestBehindAPoolerARevokedTokenStopsOnEveryReplica(t *testing.T) {
	m := newTeam(newUser(t)).behindPooler()
	var a, b replica
	var starts sync.WaitGroup
	starts.Go(func() { a = m.replica(loopback) })
	starts.Go(func() { b = m.replica(loopback) })
	starts.Wait()
	operator := m.at(a, operatorToken)
	heard := operator.addRemote("f")
	there := m.at(b, operator.enrol("worker", "member", "--daily-budget", "100").token)
	agent := there.stdio(modern, "mcp --mode all")
	for range 2 * postgres.PoolerSessions { // so that some session stores a second batch
		want := len(operator.json("audit").Get(`#(tool=="pid")#`).Array()) + 1
		agent.text("f_pid", "{}")
		eventually(t, "the call in the audit log", func() bool { return len(operator.json("audit").Get(`#(tool=="pid")#`).Array()) == want })
	}

	agent.start("tools/call", toolCall("f_hang", "{}"))
	heard.await(t, "call hang", 1)
	operator.ok("token", "revoke", operator.json("token", "list").Get("0.id").Str)
	revoked := time.Now()
	heard.await(t, "cancelled", 1) // before any request, which might make the replica catch up
	there.awaitStatus("/api/v1/status", http.StatusUnauthorized)
	if took := time.Since(revoked); took > 5*time.Second {
		t.Errorf("the token worked for %s after it was revoked", took)
	}
	lacks(t, a.log.String()+b.log.String(), "SQLSTATE")
}

func TestBehindAPoolerOneReplicaRenewsASignIn(t *testing.T) {
	u, p := newProvider(t)
	m := newTeam(u).behindPooler()
	replicas := []replica{m.replica(loopback), m.replica(loopback)}
	here, there := m.at(replicas[0], operatorToken), m.at(replicas[1], operatorToken)
	here.ok("add", "--name", "notes", "--per-user", p.base+"/mcp")
	p.set("user=one")
	here.signIn("notes")
	eventually(t, "the tools on the other replica", func() bool { return there.run("call", "notes_whoami").code == 0 })

	p.set("revoke=access")
	var calls sync.WaitGroup
	for i := range 8 {
		calls.Go(func() {
			reply, _ := post(replicas[i%2].url+"/api/v1/call", operatorToken, `{"tool":"notes_whoami"}`)
			contains(t, reply, `\"one\"`)
		})
	}
	calls.Wait()
	equal(t, p.count("granted refresh_token"), 1)
	equal(t, p.count("refused"), 0)

	here.ok("logout", "notes")
	eventually(t, "the sign-out on the other replica", func() bool { return there.run("call", "notes_whoami").code == 1 })
}

func TestBehindAPoolerOneReplicaDoesEachJob(t *testing.T) {
	m := newTeam(newUser(t).with("TOOLWELL_REFRESH_EVERY=2s")).behindPooler()
	a, b := m.replica(loopback), m.replica(loopback)
	base, _ := m.remoteFixture("f", m.offer("f"))
	operator := m.at(a, operatorToken)
	operator.apply(mcpClient("f", base, "cacheTtl: 1"))
	m.offer("f", definitionOf("fresh", `"description":"New."`))
	eventually(t, "a refresh", func() bool { return strings.Contains(operator.ok("tools"), "f_fresh") })
	dump := m.dump()
	sweeps, refreshes := strings.Count(dump, "\tsweep\t"), strings.Count(dump, "\trefresh\t")
	if refreshes > sweeps || refreshes == 0 {
		t.Errorf("two replicas made %d refreshes in %d periods", refreshes, sweeps)
	}
	lacks(t, a.log.String()+b.log.String(), "SQLSTATE")
}
