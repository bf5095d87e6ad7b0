package e2e

import (
	"database/sql"
	"path/filepath"
	"strconv"
	"testing"

	_ "modernc.org/sqlite" // the driver
)

func TestAKilledDaemonLeavesItsWritesOnRecord(t *testing.T) {
	u := newUser(t)
	heard := u.addFixture("f")
	agent := u.stdio(legacy, "mcp --mode all")
	agent.start("tools/call", toolCall("f_hang", `{"word":"private"}`))
	heard.await(t, "call hang", 1)
	pid := u.json("status").Get("pid").Raw
	agent.text("f_pid", "{}")
	kill(t, pid)
	u.homeLacks("private\"")

	for range 2 {
		entries := u.json("audit", "--action", "call")
		equal(t, entries.Get("#").Int(), 2)
		equal(t, entries.Get(`#(tool=="pid").outcome`).Str, "ok")
		equal(t, entries.Get(`#(tool=="hang").[face,integration,outcome]`).Raw, `["all","f","error"]`)
		contains(t, entries.Get(`#(tool=="hang").detail`).Str, "may have run")
		u.killDaemon()
	}
}

func TestACallThatIsCutShortByStopSaysThatItMayHaveRun(t *testing.T) {
	u := newUser(t)
	heard := u.addFixture("f")
	told := make(chan string, 1)
	go func() { told <- u.run("call", "f_hang").stderr }()
	heard.await(t, "call hang", 1)
	u.ok("stop")
	contains(t, <-told, "may have run")
}

func TestAChangeKeepsItsEntryWhenTheLogCannotBeWritten(t *testing.T) {
	u := newUser(t)
	u.addFixture("f")
	db, err := sql.Open("sqlite", filepath.Join(u.home, "toolwell.db")+"?_pragma=busy_timeout(60000)")
	must(t, err)
	defer db.Close()
	_, err = db.Exec(`CREATE TRIGGER broken BEFORE INSERT ON audit BEGIN SELECT RAISE(FAIL, 'broken'); END`)
	must(t, err)
	u.ok("tools", "block", "f_pid")
	u.killDaemon()
	_, err = db.Exec(`DROP TRIGGER broken`)
	must(t, err)
	equal(t, u.json("audit", "--action", "block").Get("#.[outcome,detail]").Raw, `[["ok","f_pid"]]`)
}

func TestAKilledReplicaLeavesTheWritesThatRanWithoutItsDatabase(t *testing.T) {
	m := newTeam(newUser(t))
	r := m.replica(loopback)
	operator := m.at(r, operatorToken).workspace("sales")
	heard := operator.addRemote("f")
	worker := operator.enrol("worker", "member")
	agent := worker.stdio(modern, "mcp --mode all")
	must(t, m.db.Crash())
	agent.text("f_pid", "{}")
	agent.start("tools/call", toolCall("f_hang", "{}"))
	heard.await(t, "call hang", 1)
	kill(t, strconv.Itoa(r.command.Process.Pid))
	must(t, m.db.Start())

	// The replica that is asked has another home, so it is the restarted one that must store them.
	m.replica(loopback)
	elsewhere := team{m.with("TOOLWELL_HOME=" + filepath.Join(m.dir, "elsewhere")), m.db}
	operator = m.at(elsewhere.replica(loopback), operatorToken).with("TOOLWELL_WORKSPACE=sales")
	eventually(t, "the entries", func() bool { return operator.json("audit", "--action", "call").Get("#").Int() == 2 })
	equal(t, operator.json("audit", "--action", "call").Get("#.[caller,tool,outcome]").Raw, `[["worker","hang","error"],["worker","pid","ok"]]`)
}
