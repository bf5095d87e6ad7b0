package e2e

import (
	"net/http"
	"testing"
)

func TestAnApprovalIsForWhatWasShown(t *testing.T) {
	u := newUser(t)
	version := func(text string) string { return definitionOf("note", `"description":"Version `+text+`."`) }
	offer := func(definitions ...string) {
		u.offer("f", definitions...)
		u.ok("sync")
	}
	u.addFixture("f", "--hide-new-tools", "--", u.offer("f", version("1")))

	// A terminal approves what it last showed.
	offer(version("2"))
	contains(t, u.ok("policy", "f"), "Version 2")
	shown := u.json("policy", "f").Get("waiting.0.digest").Str
	offer(version("3"))
	contains(t, u.fails(1, "policy", "f", "--approve"), "f_note", "since it was shown", "toolwell policy f")
	contains(t, u.fails(1, "policy", "f", "--approve", "f_note"), "since it was shown")

	// A program names the digests.
	contains(t, u.fails(1, "policy", "f", "--json", "--approve", "--digest", shown), "since it was shown")
	base, token := u.endpoint()
	status, _ := u.rest(base, token, "POST", "/api/v1/integrations/f/approve", `{"refs":["f_note"],"digests":["`+shown+`"]}`)
	equal(t, status, http.StatusConflict)
	status, _ = u.rest(base, token, "POST", "/api/v1/policy/unblock", `{"refs":["f_note"],"digests":["`+shown+`"]}`)
	equal(t, status, http.StatusConflict)
	contains(t, u.fails(1, "call", "f_note"), "waits for review")

	// A tool that arrives after the review is not released with the others.
	contains(t, u.ok("policy", "f"), "Version 3")
	offer(version("3"), definitionOf("late", writes))
	contains(t, u.fails(1, "policy", "f", "--approve"), "f_late")
	contains(t, u.ok("policy", "f", "--approve", "f_note"), "approved")
	equal(t, u.ok("call", "f_note"), "called note")
	late := u.json("policy", "f").Get("waiting.0.digest").Str
	equal(t, u.json("policy", "f", "--approve", "--digest", late).Get("approved").Raw, `["f_late"]`)
}
