package graphql

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/toolwell/toolwell/internal/tool"
)

const (
	helloSDL  = "# A comment.\n\"\"\"\nText\n\"\"\"\ntype Query {\n  \"\"\"\n  Greets.\n  Café.\n  \"\"\"\n  hello(to: [String!] = [\"you\"]): String!\n}\n"
	helloJSON = `{"__schema": {"queryType": {"name": "Query"}, "mutationType": null, "types": [
		{"kind": "OBJECT", "name": "Query", "description": null, "fields": [{"name": "hello", "description": "Greets.\nCafé.",
			"args": [{"name": "to", "defaultValue": "[\"you\"]", "type": {"kind": "LIST", "ofType": {"kind": "NON_NULL", "ofType": {"kind": "SCALAR", "name": "String"}}}}],
			"type": {"kind": "NON_NULL", "name": null, "ofType": {"kind": "SCALAR", "name": "String"}}}]},
		{"kind": "OBJECT", "name": "__Type", "fields": []}]}}`
)

func TestFilesAsPeopleSaveThem(t *testing.T) {
	want, err := listFile(t, helloSDL)
	if err != nil {
		t.Fatal(err)
	}
	for _, clean := range []string{helloSDL, helloJSON, `{"data":` + helloJSON + `}`} {
		windows := strings.ReplaceAll(clean, "\n", "\r\n")
		wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(windows)
		for _, text := range []string{clean, "\uFEFF" + clean, windows, wide, "\n\n" + clean + "\n\n"} {
			got, err := listFile(t, text)
			if err != nil {
				t.Fatalf("%q: %v", text, err)
			}
			equal(t, string(got.Document), string(want.Document))
			equal(t, string(got.Tools.Items[0]), string(want.Tools.Items[0]))
		}
	}
}

func TestFilesThatAreNoSchema(t *testing.T) {
	for _, c := range []struct {
		text string
		code tool.Code
		want string
	}{
		{" \n", tool.Unavailable, "is empty"},
		{"\uFEFF<!DOCTYPE html><title>Sign in</title>", tool.Unavailable, "is an HTML page"},
		{`{"openapi":"3.1.0"}`, tool.Unavailable, "JSON without a __schema"},
		{helloJSON[:200], tool.Refused, "check that it is whole"},
		{`{"__schema":{"types":5}}`, tool.Refused, "unexpected form"},
		{"type Query {\n a: Int", tool.Refused, "line 2: Expected Name, found <EOF>; it may be cut short"},
		{`""" Half a`, tool.Refused, "cut short inside a string"},
		{"type Query { a(at: Time): Thing }", tool.Refused, "does not define Thing, Time; it may be cut short"},
		{"query { a }", tool.Refused, "it must be SDL"},
		{"type Thing { a: Int }", tool.Refused, "no query or mutation"},
	} {
		_, err := listFile(t, c.text)
		fails(t, err, c.code, c.want)
	}
}

func TestSchemaThatBreaksTheRules(t *testing.T) {
	d := load(t, `
		schema { query: Root } scalar String
		type Root @key(fields: "a") { a: Thing a: Int } extend type Root { b: Int }
		type Thing implements Gone { id: ID }
		type Mutation { notARoot: Int }`)
	equal(t, queryFor(d, "a", `{}`)+queryFor(d, "b", `{}`), "query { a { id } }query { b }")
	if d.operations()["notARoot"] != nil {
		t.Error("a type that is merely called Mutation gave a tool")
	}
}

func TestFlawedFieldsCostNoOthers(t *testing.T) {
	const text, gone = `{"kind":"SCALAR","name":"String"}`, `{"kind":"OBJECT","name":"Gone"}`
	listing, err := listFile(t, `{"__schema":{"queryType":{"name":"Q"},"types":[null,{"kind":"OBJECT","name":"Q","fields":[
		{"name":"a } mutation { b","type":`+text+`},
		{"name":"lost","type":`+gone+`},
		{"name":"deep","type":{"kind":"LIST"}},
		{"name":"needy","type":`+text+`,"args":[{"name":"x","type":{"kind":"NON_NULL","ofType":`+gone+`}}]},
		{"name":"fine","type":`+text+`,"args":[{"name":"x","type":{"kind":"OBJECT","name":"Q"}},{"name":"y","defaultValue":"no quotes!","type":`+text+`}]}]}]}}`)
	if err != nil {
		t.Fatal(err)
	}
	equal(t, strings.Join(listing.Warnings, "\n"), `skipped "Q.a } mutation { b": that is not a GraphQL name
skipped "Q.lost": its type is not in the schema
skipped "Q.deep": its type is not in the schema
skipped "Q.needy.x": its type is not in the schema
skipped "Q.needy": it needs an argument that was skipped
skipped "Q.fine.x": its type Q cannot stand there`)
	equal(t, string(Load(listing.Document).InputSchema("fine")), `{"type":"object","properties":{"y":{"type":["string","null"],"default":"no quotes!"}},"additionalProperties":false}`)
}
