package graphql

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/toolwell/toolwell/internal/rawjson"
	"github.com/toolwell/toolwell/internal/tool"
	"github.com/toolwell/toolwell/internal/upstream/source/httpapi"
)

// listFile lists a schema file, which sends nothing to the endpoint.
func listFile(t testing.TB, text string) (*tool.Listing, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "schema")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return Open(httpapi.Options{Endpoint: tool.Endpoint{URL: "http://localhost/graphql", File: path}}).List(t.Context())
}

func load(t testing.TB, sdl string) *document {
	t.Helper()
	listing, err := listFile(t, sdl)
	if err != nil {
		t.Fatal(err)
	}
	return Load(listing.Document).(*document)
}

// queryFor returns the query of a call on one line, or the error.
func queryFor(d *document, name, arguments string) string {
	query, _, err := d.operations()[name].request(rawjson.Members(rawjson.Value(arguments)))
	if err != nil {
		return err.Error()
	}
	return strings.Join(strings.Fields(query), " ")
}

func equal(t testing.TB, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("\n got %s\nwant %s", got, want)
	}
}

func contains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in: %.2000s", part, text)
		}
	}
}

func fails(t testing.TB, err error, code tool.Code, parts ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("no error, want one with %q", parts)
	}
	equal(t, string(tool.AsError(err).Code), string(code))
	contains(t, err.Error(), parts...)
}

func gitHubSchema(b *testing.B) string {
	text, err := os.ReadFile("../../../../node_modules/@octokit/graphql-schema/schema.graphql")
	if err != nil {
		b.Skipf("this needs the packages that `make test` installs: %v", err)
	}
	return string(text)
}

func BenchmarkGitHub(b *testing.B) {
	sdl := gitHubSchema(b)
	listing, err := listFile(b, sdl)
	if err != nil {
		b.Fatal(err)
	}
	d := Load(listing.Document).(*document)
	for _, part := range []struct {
		name string
		run  func()
	}{
		{"import", func() { _, _ = listFile(b, sdl) }},
		{"load", func() { Load(listing.Document).InputSchema("viewer") }},
		{"all-input-schemas", func() {
			for name := range d.operations() {
				d.InputSchema(name)
			}
		}},
		{"query", func() { queryFor(d, "repository", `{"owner":"a","name":"b"}`) }},
		{"query-with-select", func() {
			queryFor(d, "repository", `{"owner":"a","name":"b","select":"issues(first: 5) { nodes { title author { login } } }"}`)
		}},
	} {
		b.Run(part.name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				part.run()
			}
		})
	}
}
