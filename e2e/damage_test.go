package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// daemonPID starts the daemon if need be, and kills it if the test fails, since no command may reach it then.
func (u *user) daemonPID() string {
	pid := u.json("up").Get("pid").Raw
	u.t.Cleanup(func() {
		if u.t.Failed() && alive(pid) {
			kill(u.t, pid)
		}
	})
	return pid
}

func (u *user) removeFromHome(pattern string) {
	u.t.Helper()
	paths, err := filepath.Glob(filepath.Join(u.home, pattern))
	must(u.t, err)
	for _, path := range paths {
		must(u.t, os.RemoveAll(path))
	}
}

func TestNothingIsAcknowledgedOnceTheDatabaseIsGone(t *testing.T) {
	u := newUser(t)
	u.addFixture("f")
	u.removeFromHome("toolwell.db*")
	contains(t, u.piping("some-value").fails(1, "secret", "set", "late"), "nothing was stored", "toolwell.db was removed", "toolwell daemon restart")
	contains(t, u.findings(1), "error home ", "toolwell.db was removed")
	equal(t, u.ok("call", "f_big", `{"size":2}`), "xx")

	saved := u.write("saved.yaml", u.ok("get", "all", "-o", "yaml"))
	u.ok("daemon", "restart")
	u.ok("apply", "-f", saved)
	equal(t, u.ok("call", "f_big", `{"size":2}`), "xx")
	equal(t, u.findings(0), "")
}

func TestNothingIsAcknowledgedWhileTheKeyIsGone(t *testing.T) {
	u := newUser(t).piping("some-value")
	u.ok("secret", "set", "early")
	key := readFile(filepath.Join(u.home, "key"))
	u.removeFromHome("key")
	contains(t, u.fails(1, "secret", "set", "refused"), "nothing was stored", "key", "put it back")
	u.write("home/key", strings.Repeat("A", 43)+"=")
	contains(t, u.fails(1, "secret", "set", "refused"), "nothing was stored", "key", "put it back")
	u.write("home/key", key)
	u.ok("secret", "set", "late")
	u.ok("stop")
	equal(t, u.json("secret", "list").Get("#.name").Raw, `["early","late"]`)
}

func TestADaemonTakesItsSocketAndLockAgain(t *testing.T) {
	u := newUser(t)
	pid := u.daemonPID()
	u.removeFromHome("daemon.sock")
	equal(t, u.json("status").Get("pid").Raw, pid)
	u.removeFromHome("daemon.sock")
	u.write("home/daemon.sock", "not a socket")
	equal(t, u.json("up").Get("pid").Raw, pid)

	u.removeFromHome("daemon.*")
	eventually(t, "the socket", func() bool { return u.json("status").Get("pid").Raw == pid })
	contains(t, u.fails(1, "serve"), "already running")
	contains(t, u.ok("logs"), "daemon.sock was removed", "daemon.lock was removed")

	u.removeFromHome("daemon.sock")
	equal(t, u.json("stop").Get("wasRunning").Bool(), true)
	awaitEnd(t, pid)
}

func TestADaemonEndsWithItsHome(t *testing.T) {
	u := newUser(t).piping("some-value")
	u.ok("secret", "set", "early")
	first := u.daemonPID()
	must(t, os.Rename(u.home, u.home+".away"))
	second := u.daemonPID()
	awaitEnd(t, first)
	equal(t, u.json("status").Get("pid").Raw, second) // the first has left the second's socket alone

	must(t, os.RemoveAll(u.home))
	awaitEnd(t, second)
	must(t, os.Rename(u.home+".away", u.home))
	equal(t, u.json("secret", "list").Get("#.name").Raw, `["early"]`)
}
