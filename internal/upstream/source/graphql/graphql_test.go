package graphql

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/toolwell/toolwell/internal/rawjson"
	"github.com/toolwell/toolwell/internal/tool"
	"github.com/toolwell/toolwell/internal/upstream/source/httpapi"
)

func serve(t *testing.T, answer func(request string) (status int, body string)) tool.Source {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		request, _ := io.ReadAll(r.Body)
		status, body := answer(string(request))
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}))
	t.Cleanup(server.Close)
	return Open(httpapi.Options{Endpoint: tool.Endpoint{URL: server.URL}, HTTP: server.Client()})
}

func TestIntrospectionFallsBack(t *testing.T) {
	for _, refused := range []string{"isOneOf", "args(includeDeprecated", strings.Repeat("kind name ofType{", 4)} {
		for _, status := range []int{200, 400, 413, 422, 500} {
			listing, err := serve(t, func(request string) (int, string) {
				if strings.Contains(request, refused) {
					return status, `{"errors":[{"message":"no"}]}`
				}
				return 200, `{"data":` + helloJSON + `}`
			}).List(t.Context())
			if err != nil || len(listing.Tools.Items) != 1 {
				t.Errorf("%s refused with %d: %v", refused, status, err)
			}
		}
	}
}

func TestWhatAnswersInstead(t *testing.T) {
	for _, c := range []struct {
		status    int
		body      string
		isGraphQL bool
		code      tool.Code
		want      string
	}{
		{400, `{"errors":[{"message":"Introspection is not allowed"}]}`, false, tool.Refused, "--schema FILE"},
		{400, `{"errors":[{"message":"Invalid query"}]}`, true, tool.Refused, "(HTTP 400: Invalid query); give its schema with --schema FILE"},
		{403, `Blocked`, true, tool.Refused, "--schema FILE"},
		{200, `{"data":{"__schema":null}}`, true, tool.Refused, "--schema FILE"},
		{200, `{"errors":[{"message":"Sign in"}]}`, false, tool.Refused, "(HTTP 200: Sign in); check the credential"},
		{400, `{"errors":[{"message":"name is missing"}]}`, false, tool.Unavailable, "no GraphQL endpoint"},
		{400, `{"jsonrpc":"2.0","error":{"code":-32600}}`, false, tool.Unavailable, "no GraphQL endpoint"},
		{200, `<!doctype html><p>Hello`, false, tool.Unavailable, "an HTML page"},
		{200, `{"data":{"__schema":{"types":[{"kind":"OBJ`, false, tool.Unavailable, "not valid JSON"},
		{401, `{"message":"Bad credentials"}`, false, tool.Unavailable, `Bad credentials"}); check the credential`},
		{503, ``, false, tool.Unavailable, "(HTTP 503); try again later"},
	} {
		_, err := serve(t, func(request string) (int, string) {
			if c.isGraphQL && !strings.Contains(request, "__schema") {
				return 200, `{"data":{"__typename":"Query"}}`
			}
			return c.status, c.body
		}).List(t.Context())
		fails(t, err, c.code, c.want)
	}
}

func TestResults(t *testing.T) {
	called := &tool.Tool{Name: "f", Document: load(t, `type Query { f(x: Any): Any } scalar Any`)}
	for _, c := range []struct {
		status     int
		body, want string
	}{
		{200, `{"data": {"f": [9007199254740993, 1.10]}, "errors": []}`, `[9007199254740993,1.10]`},
		{200, `{"data":{"f":"12"}}`, `"12"`},
		{200, `{"data":{"f":null}}`, `null`},
		{200, `{"data":{"f":[1,null]},"errors":[{"message":"a","locations":[],"path":["f",1]}]}`, `failed: {"errors":[{"message":"a","path":["f",1]}],"data":[1,null]}`},
		{429, `{"data":null,"errors":["slow down"],"extensions":{"cost":5}}`, `failed: {"status":429,"errors":["slow down"],"extensions":{"cost":5}}`},
		{200, `{"data":{"f":null},"errors":{"message":"a"}}`, `failed: {"errors":[{"message":"a"}]}`},
		{401, `{"message": "Bad credentials"}`, `failed: HTTP 401: {"message": "Bad credentials"}`},
		{502, `<html><h1>Bad gateway`, `failed: HTTP 502: an HTML page, not a GraphQL response`},
		{200, `{"data":{}}`, `failed: HTTP 200: not a GraphQL response: {"data":{}}`},
	} {
		result, err := serve(t, func(request string) (int, string) {
			equal(t, request, `{"query":"query($x: Any) { f(x: $x) }","variables":{"x":[9007199254740993,1.10]}}`)
			return c.status, c.body
		}).Call(t.Context(), tool.Request{Tool: called, Params: rawjson.Members(rawjson.Value(`{"arguments":{"x":[9007199254740993,1.10]}}`))})
		if err != nil {
			t.Fatal(err)
		}
		got := result.Content().Text
		if result.IsError() {
			got = "failed: " + got
		}
		equal(t, got, c.want)
	}
}
