package mcpwire

import (
	"net/http"
	"testing"

	"golang.org/x/net/http/httpguts"

	"github.com/toolwell/toolwell/internal/rawjson"
)

const marked = `{"properties":{"a":{"type":"string","x-mcp-header":"A"},"in":{"properties":{"n.1":{"type":"integer","x-mcp-header":"N"}}}}}`

func TestHeadersMirrorTheBody(t *testing.T) {
	params := rawjson.Members(rawjson.Value(`{"name":"t","arguments":{"a":" é","in":{"n.1":42}}}`))
	sent := http.Header{}
	SetHeaders(sent, CallTool, params, rawjson.Value(marked))
	if got := string(rawjson.Marshal(sent)); got != `{"Mcp-Method":["tools/call"],"Mcp-Name":["t"],"Mcp-Param-A":["=?base64?IMOp?="],"Mcp-Param-N":["42"]}` {
		t.Errorf("sent %s", got)
	}
	for _, change := range []struct {
		name, value string
		accepted    bool
	}{
		{"Mcp-Param-N", "42.0", true}, {"Mcp-Name", "=?base64?dA==?=", true}, {"Mcp-Param-Other", "x", true},
		{"Mcp-Param-N", "43", false}, {"Mcp-Name", "T", false}, {"Mcp-Param-A", " é", false}, {"Mcp-Method", "", false}, {"Mcp-Name", "=?base64?dA?=", false},
	} {
		header := sent.Clone()
		if header.Set(change.name, change.value); change.value == "" {
			header.Del(change.name)
		}
		if err := CheckHeaders(header, CallTool, params, rawjson.Value(marked)); (err == nil) != change.accepted {
			t.Errorf("%v: %v", change, err)
		}
	}
}

func TestInvalidMarks(t *testing.T) {
	for schema, valid := range map[string]bool{
		marked: true,
		`{"properties":{"x-mcp-header":{"type":"string","default":{"x-mcp-header":"data"}}}}`:                true,
		`{"properties":{"a":{"type":"number","x-mcp-header":"A"}}}`:                                          false,
		`{"properties":{"a":{"type":"string","x-mcp-header":"A B"}}}`:                                        false,
		`{"anyOf":[{"properties":{"a":{"type":"string","x-mcp-header":"A"}}}]}`:                              false,
		`{"properties":{"a":{"type":"string","x-mcp-header":"A"},"b":{"type":"string","x-mcp-header":"a"}}}`: false,
	} {
		if err := CheckMarks(rawjson.Value(schema)); (err == nil) != valid {
			t.Errorf("%s: %v", schema, err)
		}
	}
}

// FuzzHeaders checks that whatever is sent is safe in a header, and passes the check.
func FuzzHeaders(f *testing.F) {
	f.Add(`{"name":"a\r\nb","arguments":{"a":"=?base64?x?=","in":{"n.1":-7}}}`, marked)
	f.Add(`{"name":"","arguments":{"a":null,"in":[]}}`, marked)
	f.Add(`{"name":"t","arguments":{"a":true}}`, `{"properties":{"a":{"type":["boolean","null"],"x-mcp-header":"A"}}}`)
	f.Add(`{"name":1e999}`, `[]`)
	f.Fuzz(func(t *testing.T, params, schema string) {
		if !rawjson.Valid([]byte(params)) || !rawjson.Valid([]byte(schema)) {
			return
		}
		header, members := http.Header{}, rawjson.Members(rawjson.Value(params))
		SetHeaders(header, CallTool, members, rawjson.Value(schema))
		for name, values := range header {
			if !httpguts.ValidHeaderFieldName(name) || !printable(values[0]) {
				t.Fatalf("unsafe: %q", header)
			}
		}
		if err := CheckHeaders(header, CallTool, members, rawjson.Value(schema)); err != nil {
			t.Fatalf("%q: %v", header, err)
		}
	})
}
