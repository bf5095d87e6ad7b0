package api

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/toolwell/toolwell/internal/apitypes"
	"github.com/toolwell/toolwell/internal/rawjson"
	"github.com/toolwell/toolwell/internal/tool"
)

// answer serves one request by a route, and returns the status, media type and body of the reply.
func answer(to route, target, body string) string {
	mux, recorder := http.NewServeMux(), httptest.NewRecorder()
	mux.HandleFunc("/things/{name}", func(w http.ResponseWriter, r *http.Request) {
		new(API).serve(to, exchange{caller: &tool.Caller{}, w: w, Request: r})
	})
	request := httptest.NewRequest(http.MethodPost, target, strings.NewReader(body))
	request.Header.Set("Content-Type", "application/json")
	mux.ServeHTTP(recorder, request)
	return http.StatusText(recorder.Code) + " " + recorder.Header().Get("Content-Type") + " " + strings.TrimSpace(recorder.Body.String())
}

func expect(t *testing.T, got, part string) {
	t.Helper()
	if !strings.Contains(got, part) {
		t.Errorf("got  %s\nwant %s", got, part)
	}
}

func TestARouteWithoutARoleIsClosed(t *testing.T) {
	for _, role := range []tool.Role{"", "amdin"} {
		if (route{role: role}).isOpenTo(tool.RoleOperator) {
			t.Errorf("a route with the role %q is open", role)
		}
	}
	for _, r := range routes() {
		if r.role != anyone && !tool.RoleOperator.Includes(r.role) {
			t.Errorf("%s is closed to everybody", r.pattern)
		}
	}
}

func TestParametersAreRead(t *testing.T) {
	type params struct {
		integrationParams
		Count   int      `query:"count" json:",omitzero"`
		Force   bool     `query:"force" json:",omitzero"`
		Enabled *bool    `query:"enabled" json:",omitzero"`
		Follow  flag     `query:"follow" json:",omitzero"`
		Rules   []string `query:"rule" json:",omitzero"`
		Hidden  string   `json:",omitzero"`
	}
	echo := jsonRoute(func(_ *API, _ exchange, p params, _ none) (params, error) { return p, nil }, route{})
	for query, want := range map[string]string{
		"name=other&Hidden=x&=x":   `{"Name":"a/b"}`,
		"count=3&count=4":          `{"Name":"a/b","Count":3}`,
		"force=true&enabled=true":  `{"Name":"a/b","Force":true,"Enabled":true}`,
		"force=1&enabled=&follow=": `{"Name":"a/b","Enabled":false,"Follow":true}`,
		"rule=a&rule=b":            `{"Name":"a/b","Rules":["a","b"]}`,
		"count=-1":                 `Bad Request application/json {"code":"invalid","error":"count must be a whole number, 0 or more"}`,
		"count=":                   "count must be a whole number",
	} {
		expect(t, answer(echo, "/things/a%2Fb?"+query, "no JSON, and not read"), want)
	}
}

func TestBodiesAreDecodedStrictlyAndWithDefaults(t *testing.T) {
	call := jsonRoute(func(_ *API, _ exchange, _ none, body apitypes.CallRequest) (string, error) { return body.Tool, nil }, route{})
	expect(t, answer(call, "/things/a", `{"tool":"read"}`), `OK application/json "read"`)
	expect(t, answer(call, "/things/a", `{"tool":"read","Tool":"write"}`), "in another letter case")
	add := jsonRoute(func(_ *API, _ exchange, _ none, body tool.Integration) (tool.Integration, error) { return body, nil }, route{})
	expect(t, answer(add, "/things/a", `{"priority":1}`), `"enabled":true,"priority":1,"timeout":"1m0s"`)
}

func TestAResultIsSplicedIntoTheReply(t *testing.T) {
	const result = `{"structuredContent":{"n": 9007199254740993, "p": 1.10}}`
	call := jsonRoute(func(*API, exchange, none, none) (apitypes.CallReply, error) {
		return apitypes.CallReply{Result: tool.Result{Object: rawjson.Members([]byte(result))}}, nil
	}, route{})
	expect(t, answer(call, "/things/a", ""), `{"result":`+result+`,"saved":false}`)
}

func TestAListStreamsWhenFollowed(t *testing.T) {
	list := listRoute(func(*API, exchange, none, none) ([]int, error) { return nil, nil },
		func(_ *API, x exchange, _, _ none, out stream[int]) error {
			if x.PathValue("name") == "absent" {
				return tool.Errorf(tool.NotFound, "no such thing")
			}
			out.send(1)
			out.send(2)
			return nil
		}, route{streams: jsonLines})
	expect(t, answer(list, "/things/a", ""), "OK application/json []")
	expect(t, answer(list, "/things/a?follow", ""), "OK application/x-ndjson 1\n2")
	expect(t, answer(list, "/things/absent?follow", ""), `Not Found application/json {"code":"not_found"`)
}

func TestAPanicFailsOnlyItsRequest(t *testing.T) {
	broken := jsonRoute(func(*API, exchange, none, none) (none, error) { panic("a fault") }, route{})
	expect(t, answer(broken, "/things/a", ""), `Internal Server Error application/json {"code":"internal"`)
}
