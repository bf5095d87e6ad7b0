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

func TestHeadersMirrorTheLastOfTwoEqualKeys(t *testing.T) {
	for _, c := range []struct{ params, header, first, last string }{
		{`{"name":"x","name":"y"}`, "Mcp-Name", "x", "y"},
		{`{"name":"x","n\u0061me":"y"}`, "Mcp-Name", "x", "y"},
		{`{"arguments":{"a":"x","a":"y"}}`, "Mcp-Param-A", "x", "y"},
		{`{"arguments":{"a":"x"},"arguments":{"a":"y"}}`, "Mcp-Param-A", "x", "y"},
		{`{"arguments":{"a":"x","a":null}}`, "Mcp-Param-A", "x", ""},
		{`{"arguments":{"in":{"n.1":1},"in":{"n.1":2}}}`, "Mcp-Param-N", "1", "2"},
		{`{"arguments":{"in":{"n.1":1},"in":{}}}`, "Mcp-Param-N", "1", ""},
	} {
		params, header := rawjson.Members(rawjson.Value(c.params)), http.Header{}
		SetHeaders(header, CallTool, params, rawjson.Value(marked))
		if got := header.Get(c.header); got != c.last {
			t.Errorf("%s: sent %s: %q", c.params, c.header, got)
		}
		if err := CheckHeaders(header, CallTool, params, rawjson.Value(marked)); err != nil {
			t.Errorf("%s: %v", c.params, err)
		}
		header.Set(c.header, c.first)
		if CheckHeaders(header, CallTool, params, rawjson.Value(marked)) == nil {
			t.Errorf("%s: the first value was accepted", c.params)
		}
	}
}

func TestAHeaderMustHoldExactlyTheNumberInTheBody(t *testing.T) {
	for _, c := range []struct {
		body, header string
		same         bool
	}{
		{"42", "42.0", true}, {"42", "4.2E+1", true}, {"4200e-2", "42", true}, {"-0", "0.00", true}, {"-0.05", "-5e-2", true},
		{"9007199254740993", "9007199254740993.0", true}, {"42", "+42", true}, {"42", "042", true},
		{"9007199254740993", "9007199254740992", false}, {"42", "42.00000000000000000001", false}, {"1e-999", "0", false},
		{"1e999", "Inf", false}, {"42", "0x2Ap0", false}, {"42", "-42", false}, {"42", "420", false}, {"0", "", false}, {"0", ".", false},
	} {
		params := rawjson.Members(rawjson.Value(`{"arguments":{"in":{"n.1":` + c.body + `}}}`))
		header := http.Header{"Mcp-Method": {CallTool}, "Mcp-Param-N": {c.header}}
		if err := CheckHeaders(header, CallTool, params, rawjson.Value(marked)); (err == nil) != c.same {
			t.Errorf("%s in the body, %s in the header: %v", c.body, c.header, err)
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
