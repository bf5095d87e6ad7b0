package validate

import (
	"fmt"
	"strings"
	"testing"

	"github.com/toolwell/toolwell/internal/rawjson"
	"github.com/toolwell/toolwell/internal/tool"
)

func verdict(t *testing.T, schema, arguments string) string {
	t.Helper()
	if !rawjson.Valid([]byte(schema)) || !rawjson.Valid([]byte(arguments)) {
		t.Fatalf("not JSON: %s or %s", schema, arguments)
	}
	err := Compile(rawjson.Value(schema)).Check(rawjson.Value(arguments))
	if err == nil {
		return ""
	}
	if tool.AsError(err).Code != tool.Invalid {
		t.Errorf("%v has the code %s", err, tool.AsError(err).Code)
	}
	return err.Error()
}

func TestFields(t *testing.T) {
	const shapes = `{"oneOf":[
		{"properties":{"kind":{"const":"circle"},"radius":{"type":"number"}},"required":["kind","radius"]},
		{"properties":{"kind":{"const":"box"},"width":{"type":"number"},"height":{}},"required":["kind","width","height"]}]}`
	for _, c := range []struct{ schema, value, want string }{
		{`{"type":"string"}`, `5`, `x must be a string, not a number`},
		{`{"type":["integer","null"]}`, `"5"`, `x must be a whole number or null, not a string`},
		{`{"type":"integer"}`, `1.5`, `x must be a whole number`},
		{`{"type":"integer"}`, `1.0`, ``},
		{`{"type":"string","nullable":true}`, `null`, ``},
		{`{"enum":["OPEN","CLOSED"]}`, `"open"`, `x must be "OPEN" or "CLOSED" (did you mean "OPEN"?)`},
		{`{"enum":[1,2,3,4,5,6,7,8,9,10]}`, `0`, `x must be 1, 2, 3, 4, 5, 6, 7, 8 or 2 others`},
		{`{"enum":[1,"\u0061",{"a":1,"b":2}]}`, `{"b":2.0,"a":1}`, ``},
		{`{"const":9007199254740993}`, `9007199254740992`, `x must be 9007199254740993`},
		{`{"maximum":9007199254740993}`, `9007199254740993`, ``},
		{`{"maximum":9223372036854775807}`, `9223372036854775808`, `x must be at most 9223372036854775807`},
		{`{"minimum":0,"exclusiveMinimum":true}`, `0`, `x must be more than 0`},
		{`{"exclusiveMaximum":1}`, `1`, `x must be less than 1`},
		{`{"multipleOf":0.01}`, `19.99`, ``},
		{`{"multipleOf":0.01}`, `19.995`, `x must be a multiple of 0.01`},
		{`{"maxLength":1}`, `"😀"`, ``},
		{`{"minLength":1}`, `""`, `x must have at least 1 character`},
		{`{"pattern":"^[a-f]+$"}`, `"xyz"`, `x must match /^[a-f]+$/`},
		{`{"maxItems":2}`, `[1,2,3]`, `x must have at most 2 items`},
		{`{"uniqueItems":true}`, `[1,2,1]`, `x[2] repeats an earlier item`},
		{`{"items":{"required":["a b"]}}`, `[{"a b":1},{}]`, `x[1]."a b" is required`},
		{`{"items":[{"type":"string"}],"additionalItems":false}`, `["a",1]`, `x[1] is not allowed`},
		{`{"properties":{"path":{}},"required":["path"]}`, `{"Path":1}`, `x.path is required (did you mean it by "Path"?)`},
		{`{"properties":{"perPage":{}},"additionalProperties":false}`, `{"per_page":1}`, `x.per_page is unknown (did you mean perPage?)`},
		{`{"properties":{"a":{},"b":{}},"additionalProperties":false}`, `{"zebra":1}`, `x.zebra is unknown (known: a, b)`},
		{`{"properties":{"a":{"type":"string"}}}`, `{"a":1,"a":"last wins"}`, ``},
		{`{"dependentRequired":{"a":["b"]}}`, `{"a":1}`, `x.b is required with a`},
		{`{"allOf":[{"required":["a"]},{"required":["a","b"]}]}`, `{}`, `x.a is required; x.b is required`},
		{`{"required":["a","b","c","d","e","f","g","h"]}`, `{}`, `x.a is required; x.b is required; x.c is required; x.d is required; x.e is required; x.f is required; and more`},

		{`{"anyOf":[{"type":"string"},{"type":"null"}]}`, `[]`, `x must be a string or null, not a list`},
		{`{"anyOf":[{"type":"null"},{"type":"object","required":["a"]}]}`, `{}`, `x.a is required`},
		{`{"anyOf":[{"required":["id"]},{"required":["name"]}]}`, `{}`, `x.id or name is required`},
		{shapes, `{"kind":"box"}`, `x.width is required; x.height is required`},
		{shapes, `{"kind":"circl"}`, `x.kind must be "circle" or "box" (did you mean "circle"?)`},
		{`{"$ref":"#"}`, `{"x":{"x":5}}`, `x.x.x must be an object, not a number`},
		{`{"$ref":"#/$defs/a~1b%20c/0"}`, `5`, `x must be a string, not a number`},

		// None of these can be judged.
		{`{"$ref":"#/$defs/gone"}`, `5`, ``},
		{`{"$ref":"file:///schema.json"}`, `5`, ``},
		{`{"$ref":"#/properties/x"}`, `5`, ``},
		{`{"pattern":"^(?!a)b"}`, `"a"`, ``},
		{`{"pattern":"/^a$/i"}`, `"a"`, ``},
		{`{"pattern":"^\\w+$"}`, `"été"`, ``},
		{`{"patternProperties":{"(?=a)":{}},"additionalProperties":false}`, `{"a":1}`, ``},
		{`{"format":"email"}`, `"a"`, ``},
		{`{"type":"file","enum":[],"required":true,"anyOf":[],"maximum":"1","multipleOf":0}`, `5`, ``},
		{`{"oneOf":[{"type":"object"},{"type":"object"}]}`, `{}`, ``},
		{`{"type":"integer","maximum":1}`, `1e999999999`, ``},
	} {
		schema := `{"type":"object","properties":{"x":` + c.schema + `},"$defs":{"a/b c":[{"type":"string"}]}}`
		if got := verdict(t, schema, `{"x":`+c.value+`}`); got != c.want {
			t.Errorf("%s against %s:\n got %s\nwant %s", c.value, c.schema, got, c.want)
		}
	}
}

func TestWholeArguments(t *testing.T) {
	if got := verdict(t, `{"type":"object"}`, `[]`); got != "the arguments must be an object, not a list" {
		t.Error(got)
	}
	if err := Compile(rawjson.Value(`{"required":["a"]}`)).Check(nil); err == nil || err.Error() != "a is required" {
		t.Error(err)
	}
	if err := Compile(nil).Check(rawjson.Value(`{"a":1}`)); err != nil {
		t.Error(err)
	}
	const old = `{"$schema":"http://json-schema.org/draft-07/schema#","$ref":"#/definitions/a","required":["ignored"],"definitions":{"a":{}}}`
	if got := verdict(t, old, `{}`); got != "" {
		t.Error(got)
	}
}

// Each level doubles the ways to reach the last, which a plain walk would never finish.
func TestNestedUnions(t *testing.T) {
	var definitions []string
	for i := range 100 {
		definitions = append(definitions, fmt.Sprintf(`"%d":{"anyOf":[{"$ref":"#/$defs/%d"},{"$ref":"#/$defs/%[2]d"}]}`, i, i+1))
	}
	schema := `{"properties":{"x":{"$ref":"#/$defs/0"}},"$defs":{` + strings.Join(definitions, ",") + `,"100":{"type":"string"}}}`
	if got := verdict(t, schema, `{"x":1}`); got != "x must be a string, not a number" {
		t.Error(got)
	}

	const branch = `{"type":"object","properties":{"a":{"$ref":"#"}}}`
	got := verdict(t, `{"oneOf":[`+branch+`,`+branch+`,`+branch+`]}`, strings.Repeat(`{"a":`, 30)+`1`+strings.Repeat(`}`, 30))
	if want := strings.Repeat("a.", 29) + "a must be an object, not a number"; got != want {
		t.Error(got)
	}
}

func BenchmarkCheck(b *testing.B) {
	schema := Compile(rawjson.Value(`{"type":"object","properties":{"path":{"type":"string"},"head":{"type":"integer","minimum":1}},"required":["path"]}`))
	for b.Loop() {
		if err := schema.Check(rawjson.Value(`{"path":"/notes.txt","head":20}`)); err != nil {
			b.Fatal(err)
		}
	}
}
