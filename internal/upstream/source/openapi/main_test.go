package openapi

import (
	"errors"
	"flag"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/toolwell/toolwell/internal/rawjson"
	"github.com/toolwell/toolwell/internal/tool"
	"github.com/toolwell/toolwell/internal/upstream/source/httpapi"
)

// TestMain has properties run on the same cases every time, unless -rapid.seed asks for others.
func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	m.Run()
}

// The starts of specs, in YAML.
const (
	v2  = "swagger: '2.0'\nhost: api.test\n"
	v30 = "openapi: 3.0.3\nservers: [{url: 'https://api.test'}]\n"
	v31 = "openapi: 3.1.0\nservers: [{url: 'https://api.test'}]\n"
	v32 = "openapi: 3.2.0\nservers: [{url: 'https://api.test'}]\n"
)

// api is an imported spec.
type api struct {
	t *testing.T
	*tool.Listing
	endpoint tool.Endpoint
}

// write saves files in a new folder, given as names and texts, and returns the path of the first.
func write(t *testing.T, files ...string) string {
	t.Helper()
	dir := t.TempDir()
	for i := 0; i < len(files); i += 2 {
		path := filepath.Join(dir, files[i])
		must(t, os.MkdirAll(filepath.Dir(path), 0o700))
		must(t, os.WriteFile(path, []byte(files[i+1]), 0o600))
	}
	return filepath.Join(dir, files[0])
}

func list(t *testing.T, endpoint tool.Endpoint) (*tool.Listing, error) {
	return Open(httpapi.Options{Endpoint: endpoint}).List(t.Context())
}

func importFrom(t *testing.T, endpoint tool.Endpoint) api {
	t.Helper()
	listing, err := list(t, endpoint)
	must(t, err)
	return api{t, listing, endpoint}
}

func imported(t *testing.T, spec string) api {
	t.Helper()
	return importFrom(t, tool.Endpoint{File: write(t, "spec.yaml", spec)})
}

func (a api) names() string {
	var names []string
	for _, entry := range a.Tools.Items {
		names = append(names, tool.Parse(entry).Name)
	}
	return strings.Join(names, " ")
}

func (a api) warnings() string { return strings.Join(a.Warnings, "\n") }

// input returns a part of a tool's input schema.
func (a api) input(name, path string) string {
	return rawjson.View(Load(a.Document).InputSchema(name)).Get(path).Raw
}

func (a api) output() string { return string(Load(a.Document).OutputSchema("op")) }

type roundTripper func(*http.Request) (*http.Response, error)

func (r roundTripper) RoundTrip(request *http.Request) (*http.Response, error) { return r(request) }

func (a api) call(name, arguments string, answer roundTripper) (tool.Result, error) {
	return Open(httpapi.Options{Endpoint: a.endpoint, HTTP: &http.Client{Transport: answer}}).Call(a.t.Context(), tool.Request{
		Tool:   &tool.Tool{Name: name, Document: Load(a.Document)},
		Params: rawjson.Object{{Name: "arguments", Value: rawjson.Value(arguments)}},
	})
}

// sent returns the request of a call, and its body.
func (a api) sent(name, arguments string) (request *http.Request, body string) {
	a.t.Helper()
	_, err := a.call(name, arguments, func(r *http.Request) (*http.Response, error) {
		content, err := io.ReadAll(r.Body)
		request, body = r, string(content)
		return &http.Response{StatusCode: http.StatusNoContent, Body: http.NoBody}, err
	})
	must(a.t, err)
	return request, body
}

func (a api) url(name, arguments string) string {
	a.t.Helper()
	request, _ := a.sent(name, arguments)
	return request.URL.String()
}

// refusal returns the error of a call that must not be sent.
func (a api) refusal(name, arguments string) string {
	a.t.Helper()
	_, err := a.call(name, arguments, func(r *http.Request) (*http.Response, error) {
		a.t.Errorf("%s was sent to %s", arguments, r.URL)
		return nil, errors.ErrUnsupported
	})
	equal(a.t, tool.AsError(err).Code, tool.Invalid)
	return err.Error()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("\ngot  %v\nwant %v", got, want)
	}
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in: %.2000s", part, text)
		}
	}
}
