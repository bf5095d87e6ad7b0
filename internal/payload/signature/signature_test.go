package signature

import (
	"fmt"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/toolwell/toolwell/internal/rawjson"
)

func ExampleOf() {
	fmt.Println(Of("fs_read_text_file",
		rawjson.Value(`{"properties": {"tail": {"type": "integer"}, "path": {"type": "string"}}, "required": ["path"]}`),
		rawjson.Value(`{"properties": {"content": {"type": "string"}}, "required": ["content"]}`)))
	// Output: fs_read_text_file({path: string, tail?: number}): {content: string}
}

func TestTypes(t *testing.T) {
	const a, b = `{"properties":{"a":{"type":"string"}}}`, `{"properties":{"b":{"type":"number"}},"required":["b"]}`
	for _, test := range [][2]string{
		{``, `unknown`},
		{`{}`, `unknown`},
		{`true`, `unknown`},
		{`false`, `never`},
		{`{"type":"file","enum":3,"anyOf":{},"required":true}`, `unknown`},
		{`{"type":["integer","number","null"]}`, `number | null`},
		{`{"type":"string","nullable":true}`, `string | null`},

		{`{"enum":["a",1.50,12345678901234567890,true,null,"a"]}`, `"a" | 1.50 | 12345678901234567890 | true | null`},
		{"{\"const\":{\n\"a\": [1,\n2]}}", `{"a":[1,2]}`},
		{`{"const":"a\n\"\u2028\u0085\u202e\udb40\udc41é"}`, `"a\n\"\u2028\u0085\u202e\udb40\udc41é"`},
		{`{"type":"string","oneOf":[{"const":"a"},{"const":"b"}]}`, `"a" | "b"`},

		{`{"type":"array"}`, `unknown[]`},
		{`{"items":{"enum":[1,2]}}`, `(1 | 2)[]`},
		{`{"prefixItems":[{"type":"string"},{}],"items":false}`, `[string, unknown]`},
		{`{"items":[{"type":"string"}],"additionalItems":{"type":"number"}}`, `[string, ...number[]]`},

		{`{"type":"object"}`, `object`},
		{`{"type":"object","additionalProperties":false}`, `{}`},
		{`{"additionalProperties":true}`, `Record<string, unknown>`},
		{`{"patternProperties":{"^x":{"type":"string"}}}`, `Record<string, string>`},
		{`{"properties":{"a":{}},"additionalProperties":{"type":"number"}}`, `{a?: unknown, [key: string]: number}`},
		{`{"properties":{"a-b":true,"1":false,"":{},"$é_1":{}},"required":["x\ny"]}`,
			`{"x\ny": unknown, "a-b"?: unknown, "1"?: never, ""?: unknown, $é_1?: unknown}`},

		{`{"anyOf":[` + a + `,` + b + `]}`, `{a?: string} | {b: number}`},
		{`{"anyOf":[{"not":{}},{"type":"string"}]}`, `string`},
		{`{"type":"string","anyOf":[{"format":"date"},{"format":"time"}]}`, `string`},
		{`{"allOf":[` + a + `,` + b + `,{"required":["a"]}]}`, `{a: string, b: number}`},
		{`{"type":"object","allOf":[` + a + `]}`, `{a?: string}`},
		{`{"type":"string","allOf":[{"enum":["a"]}]}`, `"a"`},
		{`{"properties":{"c":{}},"oneOf":[` + a + `,` + b + `]}`, `{c?: unknown} & ({a?: string} | {b: number})`},

		{`{"$ref":"#/$defs/a~1b%20~0","$defs":{"a/b ~":` + a + `}}`, `{a?: string}`},
		{`{"items":{"$ref":"#/definitions/x/anyOf/1"},"definitions":{"x":{"anyOf":[{},` + b + `]}}}`, `{b: number}[]`},
		{`{"$ref":"#/$defs/missing"}`, `unknown`},
		{`{"$ref":"other.json#/a","type":"string"}`, `string`},
		{`{"$ref":"#"}`, `unknown`},
		{` {"properties":{"next":{"$ref":"#"},"all":{"items":{"$ref":"#"}}}}`, `{next?: {…}, all?: {…}[]}`},
	} {
		if got, want := Of("t", nil, rawjson.Value(test[0])), "t({}): "+test[1]; got != want {
			t.Errorf("%s\n got %s\nwant %s", test[0], got, want)
		}
	}
}

// series joins n copies of a format that is given its index and the next.
func series(n int, format string) string {
	items := make([]string, n)
	for i := range items {
		items[i] = strings.NewReplacer("<i>", fmt.Sprint(i), "<next>", fmt.Sprint(i+1)).Replace(format)
	}
	return strings.Join(items, ",")
}

func TestAbridging(t *testing.T) {
	optional := series(60, `"optional<i>":{"type":["string","null"]}`)
	for _, test := range []struct {
		name, input, output string
		size                int
		want                []string
	}{
		{
			name:  "optional parameters give way",
			input: `{"properties":{` + optional + `,"body":{"properties":{"id":{"type":"number"},"text":{"type":"string"}}}},"required":["body"]}`,
			size:  usualBytes, want: []string{`t({body: {id?: number, text?: string}, optional0?: string, `, `, …}): unknown`},
		},
		{
			name:  "required parameters lengthen the line",
			input: `{"properties":{` + optional + `},"required":[` + series(25, `"required<i>"`) + `]}`,
			size:  MaxBytes, want: []string{`required24: unknown, …})`},
		},
		{
			name:  "required parameters come before alternatives",
			input: `{"required":[` + series(12, `"required<i>"`) + `],"oneOf":[{"properties":{` + optional + `}},{"required":["b"]}]}`,
			size:  usualBytes, want: []string{`required11: unknown} & (`},
		},
		{
			name:  "a long enum leaves room for the rest",
			input: `{"properties":{"code":{"enum":[` + series(500, `"c<i>"`) + `]},"last":{"enum":["up","down"]}},"required":["code"]}`,
			size:  usualBytes, want: []string{`{code: "c0" | "c1" | `, ` | …, last?: "up" | "down"})`},
		},
		{
			name:  "a literal is never cut",
			input: `{"properties":{"a":{"const":"` + strings.Repeat("x", 500) + `"}}}`,
			size:  usualBytes, want: []string{`t({a?: …})`},
		},
		{
			name:  "parameters and result share the line",
			input: `{"properties":{` + optional + `}}`, output: `{"properties":{` + optional + `}}`,
			size: usualBytes, want: []string{`optional5?: string, `, `…}): {optional0?: string | null, `},
		},
	} {
		t.Run(test.name, func(t *testing.T) {
			got := Of("t", rawjson.Value(test.input), rawjson.Value(test.output))
			if len(got) > test.size {
				t.Errorf("%d bytes, want at most %d: %s", len(got), test.size, got)
			}
			for _, want := range test.want {
				if !strings.Contains(got, want) {
					t.Errorf("no %s in %s", want, got)
				}
			}
		})
	}
}

// costlySchemas would each take for ever, or all memory, if expanded naively.
func costlySchemas() map[string]string {
	const next, big = `{"$ref":"#/$defs/<next>"}`, `{"$ref":"#/$defs/0"}`
	chain := func(n int, link string) string {
		return fmt.Sprintf(`{"$ref":"#/$defs/0","$defs":{%s,"%d":{"properties":{"end":{}}}}}`, series(n, `"<i>":`+link), n)
	}
	wide := `"$defs":{"0":{"properties":{` + series(5000, `"p<i>":{}`) + `}},"1":{"required":["x"]}}`
	return map[string]string{
		"properties":    chain(100, `{"properties":{"a":`+next+`,"b":`+next+`},"required":["a"]}`),
		"unions":        chain(30, `{"anyOf":[`+next+`,{"items":`+next+`},`+next+`]}`),
		"merges":        chain(14, `{"allOf":[`+next+`,{"properties":{"a":`+next+`}},`+next+`]}`),
		"intersections": chain(10, `{"oneOf":[{"allOf":[`+next+`,{"required":["x"]}]},{"allOf":[{"required":["y"]},`+next+`]}],"allOf":[`+next+`,`+next+`]}`),
		"references":    chain(10_000, next),
		"wide merges":   `{"allOf":[` + series(5000, big+`,{"$ref":"#/$defs/1"}`) + `],` + wide + `}`,
		"deep":          strings.Repeat(`{"items":`, 9000) + `{}` + strings.Repeat(`}`, 9000),
		"required":      `{"required":[` + series(50_000, `"p<i>"`) + `]}`,
	}
}

func checkLine(t *testing.T, line string) {
	t.Helper()
	unprintable := strings.ContainsFunc(line, func(r rune) bool { return !unicode.IsPrint(r) })
	if len(line) > MaxBytes || unprintable || !utf8.ValidString(line) {
		t.Fatalf("not one printable line of at most %d bytes: %q", MaxBytes, line)
	}
}

func TestCostlySchemas(t *testing.T) {
	for name, schema := range costlySchemas() {
		t.Run(name, func(t *testing.T) {
			got := Of("t", rawjson.Value(schema), rawjson.Value(schema))
			checkLine(t, got)
			if !strings.Contains(got, ellipsis) {
				t.Errorf("not marked as abridged: %s", got)
			}
		})
	}
}

func schemas(depth int) *rapid.Generator[string] {
	text := rapid.Map(rapid.String(), func(s string) string { return string(rawjson.String(s)) })
	leaf := rapid.SampledFrom([]string{`true`, `false`, `{}`, `7`, `{"type":"string"}`, `{"$ref":"#"}`, `{"$ref":"#/items"}`, `{"$ref":"#/anyOf/0"}`})
	if depth == 0 {
		return leaf
	}
	joined := func(g *rapid.Generator[string], most int) *rapid.Generator[string] {
		return rapid.Map(rapid.SliceOfN(g, 1, most), func(items []string) string { return strings.Join(items, ",") })
	}
	child := schemas(depth - 1)
	keyword := rapid.Custom(func(t *rapid.T) string {
		switch name := rapid.SampledFrom(strings.Fields("properties items additionalProperties anyOf allOf prefixItems enum required")).Draw(t, "keyword"); name {
		case "properties":
			return `"properties":{` + text.Draw(t, "name") + `:` + child.Draw(t, "first") + `,"b":` + child.Draw(t, "second") + `}`
		case "items", "additionalProperties":
			return `"` + name + `":` + child.Draw(t, name)
		case "enum", "required":
			return `"` + name + `":[` + joined(text, 40).Draw(t, name) + `]`
		default:
			return `"` + name + `":[` + joined(child, 3).Draw(t, name) + `]`
		}
	})
	return rapid.OneOf(leaf, rapid.Map(joined(keyword, 3), func(members string) string { return "{" + members + "}" }))
}

func TestAnySchemaGivesOneLine(t *testing.T) {
	generator := schemas(3)
	for seed := range 300 {
		path := strings.Repeat(rapid.String().Example(seed), seed%20)
		checkLine(t, Of(path, rawjson.Value(generator.Example(seed)), rawjson.Value(generator.Example(-seed))))
	}
}

func BenchmarkOf(b *testing.B) {
	all := costlySchemas()
	all["typical"] = `{"properties":{` + series(6, `"name<i>":{"type":"string","description":"What it is for."}`) + `},"required":["name0"]}`
	for name, text := range all {
		schema := rawjson.Value(text)
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				Of("t", schema, nil)
			}
		})
	}
}

func TestRequiredParametersWithinOthersComeFirst(t *testing.T) {
	input := `{"properties":{"select":{},"input":{"properties":{` + series(20, `"optional<i>":{}`) + `},"required":[` + series(6, `"required<i>"`) + `]}},"required":["input"]}`
	if got := Read("t", rawjson.Value(input), nil).Write(60, 300); !strings.Contains(got, "required5: unknown, …}") {
		t.Error(got)
	}
}

func TestLinksOfAResultComeLast(t *testing.T) {
	output := `{"properties":{"node_id":{},` + series(30, `"link<i>_url":{}`) + `,"title":{"type":"string"}},"required":["node_id","link0_url"]}`
	if got := Of("t", nil, rawjson.Value(output)); !strings.HasPrefix(got, "t({}): {title?: string, node_id: unknown, link0_url: unknown, ") {
		t.Error(got)
	}
}

func TestVague(t *testing.T) {
	for schema, want := range map[string]bool{
		``: true, `{}`: true, `{"type":"object","additionalProperties":true}`: true, `{"type":["array","null"]}`: true,
		`{"properties":{"result":{"type":"array","items":{"type":"object"}}}}`: true,
		`{"type":"string"}`: false, `{"properties":{"content":{"type":"string"}}}`: false, `{"properties":{"a":{},"b":{}}}`: false, `{"items":{"$ref":"#"}}`: false,
	} {
		if Vague(rawjson.Value(schema)) != want {
			t.Errorf("%s: want %v", schema, want)
		}
	}
}
