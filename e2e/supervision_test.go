package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strconv"
	"strings"
	"testing"
)

func TestStrayOutputGoesToTheLog(t *testing.T) {
	u := newUser(t)
	u.addFixture("f", "-noisy")
	equal(t, u.ok("call", "f_big", `{"size":2}`), "xx")
	contains(t, u.ok("logs", "f"), "Server ready!", `{"level":"info","id":1,"msg":"handling"}`)
}

func TestServersThatTakeTheProbeBadly(t *testing.T) {
	u := newUser(t)
	for _, reaction := range []string{"ignore", "exit"} {
		f := u.addFixture(reaction, "-probe", reaction)
		starts := f.count("start")
		equal(t, u.ok("call", reaction+"_big", `{"size":1}`), "x")
		equal(t, f.count("start"), starts+1) // its era is remembered
	}
	u.ok("add", "--name", "slow", "--", "sh", "-c", "sleep 2.5; exec everything-server")
	equal(t, u.status("slow").Get("protocol").Str, modern)
}

func TestServerThatMovesToAnotherEra(t *testing.T) {
	u := newUser(t)
	u.write("era", legacy)
	u.ok("add", "--name", "f", "--", "sh", "-c", `exec fixture -revision "$(cat era)"`)
	for _, revision := range []string{modern, legacy} {
		u.write("era", revision)
		u.ok("sync", "f")
		equal(t, u.status("f").Get("protocol").Str, revision)
	}
}

func TestTheWholeTreeEnds(t *testing.T) {
	t.Parallel()
	for name, end := range map[string]func(u *user){
		"stop":   func(u *user) { u.ok("stop") },
		"kill":   func(u *user) { u.killDaemon() },
		"remove": func(u *user) { u.ok("remove", "f") },
		"crash":  func(u *user) { u.fails(1, "call", "f_crash") },
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t)
			f := u.addFixture("f", "-stubborn")
			equal(t, alive(u.ok("call", "f_pid")), true)
			end(u)
			awaitEnd(t, append(f.entries("start"), f.entries("child")...)...)
		})
	}
	t.Run("kill with a config file", func(t *testing.T) {
		u := newUser(t)
		agent := u.stdio(legacy, "mcp --config "+u.write("mcp.json", servers(u.entry("f", "", "-stubborn"))))
		pid := agent.text("f_pid", "{}")
		kill(t, strconv.Itoa(agent.command.Process.Pid))
		awaitEnd(t, append(u.journal("f").entries("child"), pid)...)
	})
}

func TestLargeMessages(t *testing.T) {
	t.Parallel()
	eachServer(t, func(t *testing.T, transport, revision string) {
		u := newUser(t)
		f := u.addOver(transport, revision)
		agent := u.stdio(legacy, "mcp --mode all")
		other := agent.start("tools/call", toolCall("f_wait", `{"file":"go"}`))
		equal(t, len(agent.text("f_big", `{"size":20000000}`)), 20_000_000)
		contains(t, failure(t, agent.call("f_big", `{"size":68000000}`)), "over the limit of 64 MiB")
		contains(t, failure(t, agent.call("f_garble", `{"text":"{\"content\":NaN}"}`)), "not valid JSON")
		contains(t, failure(t, agent.call("f_garble", `{"text":"`+strings.Repeat("[", 20000)+strings.Repeat("]", 20000)+`"}`)), "depth")
		u.write("go", "")
		equal(t, succeeded(t, agent.await(other).Get("result")), "waited")
		equal(t, f.count("call big"), 2)
	})
}

func TestBadMessagesFromAnAgentFailAlone(t *testing.T) {
	u := newUser(t)
	u.addFixture("f")
	agent := u.stdio(legacy, "mcp")
	agent.send("this is not JSON")
	equal(t, agent.await("null").Get("error.code").Int(), -32700)
	agent.send(`{"jsonrpc":"2.0","id":"odd","method":"tools/call","params":[]}`)
	equal(t, agent.await(`"odd"`).Get("error.code").Int(), -32600)
	contains(t, agent.request("tools/call", toolCall("f_echo", `{"x":"`+strings.Repeat("x", 65<<20)+`"}`)).Get("error.message").Str, "64 MiB")
	contains(t, agent.request("tools/call", toolCall("f_echo", `[1]`)).Get("error.message").Str, "must be a JSON object")
	equal(t, agent.request("tools/call", toolCall("nothing", `{}`)).Get("error.code").Int(), -32602)
	equal(t, agent.request("tools/dance", "").Get("error.code").Int(), -32601)
	equal(t, agent.text("f_big", `{"size":1}`), "x")
}

func TestCrashFailsItsCallAndRestartsWithBackOff(t *testing.T) {
	u := newUser(t)
	f := u.addFixture("f")
	agent := u.stdio(legacy, "mcp")
	hanging := agent.start("tools/call", toolCall("f_hang", "{}"))
	f.await(t, "call hang", 1)
	contains(t, failure(t, agent.call("f_crash", "{}")), "f: the server exited (exit status 1)", "out of cheese")
	contains(t, failure(t, agent.await(hanging).Get("result")), "out of cheese")
	equal(t, u.status("f").Get("[status,running]").Raw, `["failed",false]`)
	contains(t, u.status("f").Get("error").Str, "out of cheese")

	equal(t, agent.text("f_big", `{"size":1}`), "x")
	equal(t, u.status("f").Get("[status,running,error]").Raw, `["ready",true]`)
	equal(t, f.count("call crash")+f.count("call hang"), 2)

	crashes := 0
	for !strings.Contains(failure(t, agent.call("f_crash", "{}")), "was not sent") {
		if crashes++; crashes > 20 {
			t.Fatal("there is no back-off")
		}
	}
	if crashes < 3 {
		t.Errorf("it backed off after %d crashes", crashes)
	}
	equal(t, f.count("call crash"), 1+crashes)
	eventually(t, "the back-off to end", func() bool { return !agent.call("f_big", `{"size":1}`).Get("isError").Bool() })
}

func TestDeathBetweenCallsIsNoticed(t *testing.T) {
	u := newUser(t)
	u.addFixture("f")
	kill(t, u.ok("call", "f_pid"))
	eventually(t, "an honest status", func() bool { return u.status("f").Get("[status,running]").Raw == `["failed",false]` })
	equal(t, alive(u.ok("call", "f_pid")), true)
}

func TestFailedStartIsRemembered(t *testing.T) {
	u := newUser(t)
	f := u.addFixture("f", "-gate", u.write("gate", "open"))
	u.addFixture("good")
	u.write("gate", "exit")
	contains(t, u.fails(1, "call", "f_pid"), "no licence")
	starts := f.count("start")
	contains(t, u.fails(1, "call", "f_pid"), "no licence", "toolwell sync f")
	equal(t, f.count("start"), starts)
	u.ok("call", "good_pid")

	synced := u.run("sync", "--json")
	equal(t, synced.code, 1)
	equal(t, parse(t, synced.stdout).Get("#.status").Raw, `["failed","ready"]`)
	equal(t, u.status("f").Get("tools").Int(), u.status("good").Get("tools").Int())
	u.write("gate", "open")
	u.ok("sync", "f")
	u.ok("call", "f_pid")
}

func TestDeadRemoteIsRemembered(t *testing.T) {
	u := newUser(t)
	base, server := u.serve(program("fixture"), "-transport", "http", "-journal", string(u.journal("r")))
	u.ok("add", "--name", "r", "--private-network", base+"/mcp")
	agent := u.stdio(legacy, "mcp")
	hanging := agent.start("tools/call", toolCall("r_hang", "{}"))
	u.journal("r").await(t, "call hang", 1)
	kill(t, strconv.Itoa(server.Pid))
	contains(t, failure(t, agent.await(hanging).Get("result")), "r: ", "may have run")
	contains(t, u.fails(1, "call", "r_pid"), "cannot connect")
	contains(t, u.fails(1, "call", "r_pid"), "cannot connect", "The next try is in")
	equal(t, u.status("r").Get("status").Str, "failed")
}

func TestForgottenSessionIsRenewed(t *testing.T) {
	t.Parallel()
	for _, transport := range []string{"http", "sse"} {
		t.Run(transport, func(t *testing.T) {
			u := newUser(t)
			f := u.addOver(transport, legacy)
			u.ok("call", "f_pid")
			response, err := http.Get(strings.TrimSuffix(u.status("f").Get("target").Str, "/mcp") + "/forget")
			must(t, err)
			response.Body.Close()
			equal(t, u.ok("call", "f_big", `{"size":1}`), "x")
			equal(t, f.count("call big"), 1)
			equal(t, f.count("offered"), 3)
		})
	}
}

func TestTimeoutEndsOnlyItsCall(t *testing.T) {
	t.Parallel()
	eachServer(t, func(t *testing.T, transport, revision string) {
		u := newUser(t)
		f := u.addOver(transport, revision, "--timeout", "4s")
		pid := u.ok("call", "f_pid")
		contains(t, u.fails(1, "call", "f_hang"), "no answer within 4s")
		f.await(t, "cancelled", 1)
		equal(t, u.ok("call", "f_pid"), pid)
		equal(t, f.count("call hang"), 1)
	})
}

func TestEveryPageIsRead(t *testing.T) {
	u := newUser(t)
	u.addFixture("paged", "-page", "2")
	u.addFixture("whole")
	paged, whole := u.stdio(modern, "mcp --integration paged"), u.stdio(modern, "mcp --integration whole")
	for _, method := range []string{"tools/list", "prompts/list", "resources/list"} {
		equal(t, paged.result(method, "").Raw, whole.result(method, "").Raw)
	}
	equal(t, paged.result("prompts/list", "").Get("prompts.#").Int(), 3)
}

func TestAnnouncedChangesAreListedAndFailedListingsKeepTheCatalog(t *testing.T) {
	t.Parallel()
	for _, revision := range []string{legacy, modern} {
		t.Run(revision, func(t *testing.T) {
			u := newUser(t)
			u.addFixture("f", "-revision", revision, "-tools-file", u.write("tools.json", "[]"))
			agent := u.stdio(legacy, "mcp --mode all")
			agent.text("f_pid", "{}")

			u.write("tools.json", `[{"name":"fresh"}]`)
			agent.text("f_change", "{}")
			equal(t, agent.text("f_fresh", "{}"), "called fresh")
			agent.hear("notifications/tools/list_changed")

			u.write("tools.json", "broken")
			agent.text("f_change", "{}")
			eventually(t, "the failure to show", func() bool { return strings.Contains(u.status("f").Get("error").Str, "out of order") })
			u.ok("stop")
			equal(t, agent.text("f_fresh", "{}"), "called fresh")
			contains(t, agent.toolNames(), "f_fresh")
		})
	}
}

// An instance that stored its own listing once waited for its own end.
func TestAnAbandonedFirstListingLeavesTheDaemonFreeToStop(t *testing.T) {
	u := newUser(t)
	asked, answer := make(chan struct{}, 1), make(chan struct{})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		select {
		case asked <- struct{}{}:
		default:
		}
		<-answer
		fmt.Fprint(w, `{"openapi":"3.1.0","servers":[{"url":"/"}],"paths":{"/":{"get":{"operationId":"ping"}}}}`)
	}))
	defer server.Close()
	u.apply(ownManifest("Integration", "slow", `{type: openapi, enabled: false, privateNetwork: true, url: "`+server.URL+`/spec.json"}`))
	u.ok("enable", "slow")
	call := u.command(program("toolwell"), "call", "slow_ping")
	u.start(call)
	receive(t, "the request for the spec", asked)
	must(t, call.Process.Signal(os.Interrupt))
	eventually(t, "the call's entry", func() bool { return u.json("audit", "--action", "call").Get("#").Int() == 1 })
	close(answer)
	eventually(t, "the listing", func() bool { return u.status("slow").Get("tools").Int() == 1 })
	u.ok("stop")
}
