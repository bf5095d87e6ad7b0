//go:build unix

package process

import (
	"io"
	"maps"
	"os/exec"
	"syscall"
)

// watchdogScript kills its own process group when its stdin closes. Only this process holds the write
// end, so the kernel closes the pipe however this process dies.
const watchdogScript = `trap '' HUP INT QUIT TERM TSTP TTIN TTOU; read _; kill -TERM 0; sleep 1; kill -KILL 0`

// tree is the child's process group, and the groups that its descendants were seen to start.
type tree struct {
	root   int
	groups map[int]bool
	// The watchdog is in the root group and is reaped last, so that group's id cannot be reused
	// while we may still signal it. It is nil on a system without a shell.
	watchdog      *exec.Cmd
	watchdogStdin io.Closer
}

// entry is one row of the system's process table.
type entry struct {
	pid, parent, group int
	zombie             bool
}

func startTree(cmd *exec.Cmd) (*tree, error) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	t := &tree{root: cmd.Process.Pid, groups: map[int]bool{cmd.Process.Pid: true}}
	t.startWatchdog()
	return t, nil
}

func (t *tree) startWatchdog() {
	watchdog := exec.Command("/bin/sh", "-c", watchdogScript, "toolwell-watchdog")
	watchdog.Dir = "/"
	watchdog.Env = []string{"PATH=/usr/bin:/bin"}
	watchdog.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: t.root}
	stdin, err := watchdog.StdinPipe()
	if err == nil && watchdog.Start() == nil {
		t.watchdog, t.watchdogStdin = watchdog, stdin
	}
}

// refresh brings the set of groups up to date, and counts the processes that still run in them.
func (t *tree) refresh() (running int) {
	table := processTable()
	groupOf := make(map[int]int, len(table))
	inUse := map[int]bool{t.root: true}
	for _, e := range table {
		groupOf[e.pid], inUse[e.group] = e.group, true
	}
	// The id of an empty group may be reused for an unrelated process.
	maps.DeleteFunc(t.groups, func(group int, _ bool) bool { return !inUse[group] })
	for known := 0; known != len(t.groups); {
		known = len(t.groups)
		for _, e := range table {
			if e.pid == e.group && t.groups[groupOf[e.parent]] {
				t.groups[e.group] = true
			}
		}
	}
	for _, e := range table {
		if t.groups[e.group] && !e.zombie && (t.watchdog == nil || e.pid != t.watchdog.Process.Pid) {
			running++
		}
	}
	return running
}

func (t *tree) terminate() { t.signal(syscall.SIGTERM) }

func (t *tree) kill() { t.signal(syscall.SIGKILL) }

func (t *tree) signal(sig syscall.Signal) {
	t.refresh()
	for group := range t.groups {
		_ = syscall.Kill(-group, sig) // the group may just have ended
	}
}

func (t *tree) release() {
	if t.watchdog != nil {
		_ = t.watchdogStdin.Close()
		_ = t.watchdog.Wait() // killed with its group
	}
}
