package e2e

import (
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

func TestAFrozenDaemonIsNamed(t *testing.T) {
	u := newUser(t)
	pid := u.daemonPID()
	number, err := strconv.Atoi(pid)
	must(t, err)
	must(t, syscall.Kill(number, syscall.SIGSTOP))
	var commands sync.WaitGroup
	// The limits have room for a loaded machine, and still tell the short wait from the long one.
	for command, limit := range map[string]time.Duration{
		"status": 10 * time.Second, "stop": 10 * time.Second, "daemon restart": 10 * time.Second, "doctor": 10 * time.Second, "list": 30 * time.Second,
	} {
		commands.Go(func() {
			began := time.Now()
			ran := u.run(strings.Fields(command)...)
			if took := time.Since(began); ran.code != 1 || took > limit {
				t.Errorf("%s exited with %d after %s", command, ran.code, took)
			}
			contains(t, ran.stdout+ran.stderr, "pid "+pid, "kill -CONT "+pid, "kill -KILL "+pid)
		})
	}
	commands.Wait()
	must(t, syscall.Kill(number, syscall.SIGCONT))
	u.ok("list")
	equal(t, u.json("status").Get("pid").Raw, pid) // no request to stop was left waiting
}
