//go:build linux || darwin

package process

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

func start(t *testing.T, spec Spec) *Process {
	t.Helper()
	p, err := Start(spec)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(p.Stop)
	return p
}

func readPIDs(t *testing.T, p *Process, n int) []int {
	t.Helper()
	pids := make([]int, n)
	for i := range pids {
		if _, err := fmt.Fscanln(p.Stdout, &pids[i]); err != nil {
			t.Fatal(err)
		}
	}
	return pids
}

func wantOutput(t *testing.T, r io.Reader, want string) {
	t.Helper()
	if got, err := io.ReadAll(r); string(got) != want || err != nil {
		t.Errorf("read %q, %v; want %q", got, err, want)
	}
}

func wantStatus(t *testing.T, p *Process, want string) {
	t.Helper()
	if got := p.ExitStatus(); got != want {
		t.Errorf("status is %q, want %q", got, want)
	}
}

func anyRuns(pids []int) bool {
	return slices.ContainsFunc(processTable(), func(e entry) bool { return !e.zombie && slices.Contains(pids, e.pid) })
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func TestStopClosesStdinFirstAndKeepsOutput(t *testing.T) {
	p := start(t, playing("pid echo"))
	if pid := readPIDs(t, p, 1)[0]; pid != p.PID() {
		t.Errorf("PID is %d, want %d", p.PID(), pid)
	}
	wantStatus(t, p, "running")
	fmt.Fprint(p.Stdin, "hello")
	p.Stop()
	wantStatus(t, p, "exit status 0")
	wantOutput(t, p.Stdout, "hello")
}

func TestStopEndsTheTree(t *testing.T) {
	for _, c := range []struct {
		name, script   string
		processes      int
		status, output string
	}{
		{"deaf to end of input", "pid hang", 1, "signal: terminated", ""},
		{"deaf to SIGTERM", "catch pid spawn:catch,pid,hang hang", 2, "signal: killed", ""},
		{"grandchild gets time to tidy", "pid spawn:catch,pid,tidy hang", 2, "signal: terminated", "tidied\n"},
		{"descendants in other sessions", "pid detach:catch,pid,detach:pid;hang,hang hang", 3, "signal: terminated", ""},
		{"other session, orphaned by the stop", "pid detach:catch,pid,hang echo", 2, "exit status 0", ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			if testing.Short() && strings.Contains(c.script, "catch") {
				t.Skip("a process that catches SIGTERM may use up the grace period")
			}
			t.Parallel()
			p := start(t, playing(c.script))
			pids := readPIDs(t, p, c.processes)
			var stops sync.WaitGroup
			for range 3 {
				stops.Go(func() {
					p.Stop()
					if anyRuns(pids) {
						t.Error("Stop returned while the tree runs")
					}
				})
			}
			stops.Wait()
			wantStatus(t, p, c.status)
			wantOutput(t, p.Stdout, c.output)
		})
	}
}

func TestExitEndsTheTree(t *testing.T) {
	t.Parallel()
	p := start(t, playing("spawn:catch,pid,hang echo fail"))
	pids := readPIDs(t, p, 1)
	p.Stdin.Close()
	<-p.Exited()
	wantStatus(t, p, "exit status 3")
	wantOutput(t, p.Stderr, "broken")
	eventually(t, "the grandchild has ended", func() bool { return !anyRuns(pids) })
}

func TestOutputEndsThoughAnEscapedDescendantHoldsIt(t *testing.T) {
	for _, habit := range []string{"hang", "flood"} {
		p := start(t, playing("detach:pid,"+habit+" echo"))
		escaped, _ := os.FindProcess(readPIDs(t, p, 1)[0])
		t.Cleanup(func() { _ = escaped.Kill() })
		p.Stdin.Close()
		if _, err := io.Copy(io.Discard, p.Stderr); err != nil {
			t.Errorf("%s: %v", habit, err)
		}
		wantOutput(t, p.Stdout, "")
		if habit == "hang" && !anyRuns([]int{escaped.Pid}) {
			t.Error("the output ended only because the descendant did")
		}
	}
}

func TestTreeEndsWhenItsOwnerIsKilled(t *testing.T) {
	t.Parallel()
	owner := start(t, playing("supervise"))
	pids := readPIDs(t, owner, 2)
	if err := syscall.Kill(owner.PID(), syscall.SIGKILL); err != nil {
		t.Fatal(err)
	}
	eventually(t, "the tree has ended", func() bool { return !anyRuns(pids) })
}

func TestNothingLeaks(t *testing.T) {
	notAProgram := filepath.Join(t.TempDir(), "text")
	write(t, notAProgram, "text", 0o700)
	cycle := func() {
		start(t, playing("echo")).Stop()
		start(t, playing("fail")).Stop()
		if _, err := Start(Spec{Command: notAProgram}); err == nil {
			t.Fatal("a text file ran")
		}
	}
	descriptors := func() int {
		open, _ := os.ReadDir("/dev/fd")
		return len(open)
	}
	cycle() // the runtime's poller opens descriptors of its own
	files, goroutines := descriptors(), runtime.NumGoroutine()
	for range 5 {
		cycle()
	}
	if now := descriptors(); now > files {
		t.Errorf("descriptors went from %d to %d", files, now)
	}
	if slices.ContainsFunc(processTable(), func(e entry) bool { return e.parent == os.Getpid() }) {
		t.Error("a child was not reaped")
	}
	eventually(t, "the goroutines have ended", func() bool { return runtime.NumGoroutine() <= goroutines })
}

func write(t *testing.T, path, text string, mode os.FileMode) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), mode); err != nil {
		t.Fatal(err)
	}
}

func TestEnvIsTheWholeEnvironment(t *testing.T) {
	dir, _ := filepath.EvalSymlinks(t.TempDir())
	for _, env := range [][]string{nil, {"A=1"}} {
		spec := playing("describe")
		spec.Dir, spec.Env = dir, env
		wantOutput(t, start(t, spec).Stdout, fmt.Sprint(dir, " ", env))
	}
}

func TestCommandIsFound(t *testing.T) {
	dir := t.TempDir()
	write(t, dir+"/plain/server", "", 0o600)
	write(t, dir+"/my bin/server", "#!/bin/sh\necho found", 0o700)
	for _, spec := range []Spec{
		{Command: "server", Env: []string{"PATH=/nowhere", "PATH=" + dir + "/plain:" + dir + "/my bin"}},
		{Command: "server", Dir: dir, Env: []string{"PATH=my bin"}},
		{Command: "./my bin/server", Dir: dir},
	} {
		wantOutput(t, start(t, spec).Stdout, "found\n")
	}
}

func TestStartErrors(t *testing.T) {
	dir := t.TempDir()
	write(t, dir+"/plain", "", 0o600)
	write(t, dir+"/crlf", "#!/bin/sh\r\n", 0o700)
	write(t, dir+"/text", "text", 0o700)
	for want, spec := range map[string]Spec{
		"the command is empty":          {},
		`"sh" was not found in PATH`:    {Command: "sh", Env: []string{"PATH=" + dir}},
		`"text" was not found in PATH`:  {Command: "text", Dir: dir, Env: []string{"PATH=:"}},
		"its arguments separately":      {Command: "npx -y @scope/server"},
		"no program at ./gone in the":   {Command: "./gone", Dir: dir},
		"no program at " + dir + ":":    {Command: dir},
		"plain is not executable":       {Command: "plain", Env: []string{"PATH=" + dir}},
		"its interpreter is missing":    {Command: dir + "/crlf"},
		"add a #! line":                 {Command: dir + "/text"},
		dir + "/gone does not exist":    {Command: "sh", Dir: dir + "/gone"},
		dir + "/plain is not a folder:": {Command: "sh", Dir: dir + "/plain"},
	} {
		if _, err := Start(spec); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: got %v, want %q", spec, err, want)
		}
	}
}
