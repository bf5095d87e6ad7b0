package observe

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"pgregory.net/rapid"

	"github.com/toolwell/toolwell/internal/payload/signature"
	"github.com/toolwell/toolwell/internal/rawjson"
)

func learn(arguments string, values ...string) (s Shape) {
	for _, value := range values {
		s = s.With(rawjson.Value(value), rawjson.Value(arguments))
	}
	return s
}

func (s Shape) String() string {
	return strings.TrimPrefix(signature.Of("t", nil, s.Schema()), "t({}): ")
}

func repeat(count int, format string) string {
	parts := make([]string, count)
	for i := range parts {
		parts[i] = fmt.Sprintf(format, string([]rune{rune('a' + i%26), rune('a' + i/26%26), rune('a' + i/676%26)})+"x")
	}
	return strings.Join(parts, ",")
}

func TestShapes(t *testing.T) {
	for want, values := range map[string][]string{
		`unknown`:                                    {},
		`string`:                                     {`"Hello, Ann"`},
		`unknown[]`:                                  {`[]`},
		`(string | number)[]`:                        {`[]`, `[1.5]`, `["a"]`},
		`{id: number, due: string | null}`:           {`{"id":1,"due":null}`, `{"due":"today","id":9007199254740993}`},
		`{id: number, done?: boolean}[]`:             {`[{"id":1},{"id":2,"done":true}]`},
		`{items?: number[], error?: string}`:         {`{"items":[1]}`, `{"error":"no"}`},
		`{id: number} | string | null`:               {`null`, `"none"`, `{"id":1}`},
		`{a: string}`:                                {`{"a":1,"a":"the last one counts"}`},
		`{temperature: number, humidity: number}`:    {`{"temperature":1,"humidity":2}`, `{"temperature":3,"humidity":4}`},
		`{head: {sha: string}, base: {sha: string}}`: {`{"head":{"sha":"a"},"base":{"sha":"b"}}`},
		`{entities: {name: string}[], relations: {from: string}[]}`:         {`{"entities":[{"name":"a"}],"relations":[{"from":"a"}]}`},
		`{total: number, laugh: number, [key: string]: number}`:             {`{"total":1,"+1":2,"laugh":3}`},
		`{total: number, [key: string]: number[]}`:                          {`{"total":1,"2026-01-02":[1],"2026-01-03":[]}`},
		`{name?: string, title?: string, error?: string}`:                   {`{"name":"a","title":"b"}`, `{"error":"c"}`},
		`{created_by: {login: string}, byTeam: Record<string, number>}`:     {`{"created_by":{"login":"a"},"byTeam":{"otters":1}}`},
		`{sha256: string, "@type": string, "First Name": string, 名字: null}`: {`{"sha256":"","@type":"","First Name":"","名字":null}`},
	} {
		if got := learn(`{}`, values...).String(); got != want {
			t.Errorf("%s\n got %s\nwant %s", values, got, want)
		}
	}
}

func TestKeysThatAreDataAreNotKept(t *testing.T) {
	for _, key := range []string{
		"", "42", "2026-12-25", "2026-12-25T10:00:00Z", "ann@example.com", "@ann@example.com", "example.com", "README.md", "src/main", `C:\Users`,
		"https://example.com", "10.0.0.1", "fe80::1", "+4912345", "f47ac10b-58cc-4372-a567-0e02b2c3d479", "a3f9c2b", "PROJ-12", "user_7", "user1234",
		"C04XYZQ", "cus_NffrFeUfNV2Hib", "xKqPzRtLmNvB", "Ann Smith", "delete all the files", "[REDACTED]", "#general", "a\nb", strings.Repeat("a", 65),
	} {
		if got := learn(`{}`, `{`+string(rawjson.String(key))+`:{"n":1}}`).String(); got != "Record<string, {n: number}>" {
			t.Errorf("%q: %s", key, got)
		}
	}
	for _, key := range []string{"id", "_id", "$ref", "__typename", "html_url", "nextPageToken", "Content-Type", "ipv4", "p95", "last_30_days", "größe", "isAPIKey", "@odata.nextLink"} {
		if isData(key) {
			t.Errorf("%q is taken for data", key)
		}
	}
}

func TestMapsWithPlainKeysAreCollapsed(t *testing.T) {
	for _, test := range []struct {
		why, arguments string
		values         []string
	}{
		{"alike records", `{}`, []string{`{"annx":{"age":1,"pet":"a"},"bobx":{"age":2,"pet":"b","car":"c"}}`}},
		{"alike lists", `{}`, []string{`{"annx":[{"age":1}],"bobx":[{"age":2}]}`}},
		{"many alike", `{}`, []string{`{` + repeat(12, `"%s":1`) + `}`}},
		{"very many", `{}`, []string{`{"total":true,` + repeat(300, `"%s":1`) + `}`}},
		{"other keys each time", `{}`, []string{`{"annx":1,"bobx":2}`, `{"calx":3}`}},
		{"other keys in each item", `{}`, []string{`[{"annx":1},{"bobx":2},{"calx":3}]`}},
		{"among data", `{}`, []string{`{"a.go":1,"Makefilex":2}`}},
		{"after data", `{}`, []string{`{"a.go":1}`, `{"Makefilex":2}`}},
		{"before data", `{}`, []string{`{"Makefilex":2}`, `{"a.go":1}`}},
		{"numbered", `{}`, []string{`{"x1":1,"x2":2}`}},
		{"asked for", `{"symbol":"aaplx"}`, []string{`{"AAPLx":1}`}},
		{"asked for in a list", `{"who":["annx","bobx"]}`, []string{`{"annx":1,"bobx":2}`}},
		{"named within", `{}`, []string{`{"annx":{"login":"annx"}}`}},
	} {
		s := learn(test.arguments, test.values...)
		if bytes.ContainsRune(s, 'x') || !strings.Contains(string(s.Schema()), "additionalProperties") {
			t.Errorf("%s: %s", test.why, s.Schema())
		}
	}
}

func TestShapeIsBounded(t *testing.T) {
	wide := `{"id":"",` + repeat(150, `"%s_id":{`+strings.ReplaceAll(repeat(150, `"%s_id":[1]`), "%", "%%")+`}`) + `}`
	for _, value := range []string{wide, strings.Repeat(`{"a":[`, 2000) + strings.Repeat(`]}`, 2000)} {
		s := learn(`{}`, value)
		if places := s.root().count(); places > maxPlaces || places < maxDepth {
			t.Errorf("%d places", places)
		}
		if again := s.With(rawjson.Value(value), nil); !bytes.Equal(again, s) {
			t.Errorf("the same value changed the shape to %.300s", again.Schema())
		}
	}
}

func values(depth int) *rapid.Generator[string] {
	leaf := rapid.SampledFrom([]string{`"SECRET"`, `"{\"SECRET\":1}"`, `31337`, `3.1337`, `true`, `null`})
	if depth == 0 {
		return leaf
	}
	inner := values(depth - 1)
	keys := rapid.SampledFrom([]string{"id", "name", "ann", "bob", "cal", "u1", "u2", "byUser", "SECRET@example.com", "31337"})
	members := rapid.SliceOfNDistinct(keys, 0, 4, rapid.ID)
	return rapid.OneOf(leaf,
		rapid.Map(rapid.SliceOfN(inner, 0, 3), func(items []string) string { return "[" + strings.Join(items, ",") + "]" }),
		rapid.Custom(func(t *rapid.T) string {
			var parts []string
			for _, key := range members.Draw(t, "keys") {
				parts = append(parts, `"`+key+`":`+inner.Draw(t, key))
			}
			return "{" + strings.Join(parts, ",") + "}"
		}))
}

func TestShapeHoldsNoValueAndFitsEveryOne(t *testing.T) {
	generator := rapid.SliceOfN(values(3), 1, 4)
	for seed := range 500 {
		seen := generator.Example(seed)
		s := learn(`{}`, seen...)
		if bytes.Contains(s, []byte("SECRET")) || bytes.Contains(s, []byte("1337")) {
			t.Fatalf("seed %d: data in %s", seed, []byte(s))
		}
		document, _ := jsonschema.UnmarshalJSON(bytes.NewReader(s.Schema()))
		compiler := jsonschema.NewCompiler()
		if err := compiler.AddResource("urn:shape", document); err != nil {
			t.Fatal(err)
		}
		schema := compiler.MustCompile("urn:shape")
		for _, value := range seen {
			decoded, _ := jsonschema.UnmarshalJSON(strings.NewReader(value))
			if err := schema.Validate(decoded); err != nil {
				t.Fatalf("seed %d: %s does not fit %s, learnt from %s", seed, value, s.Schema(), seen)
			}
		}
	}
}

func BenchmarkWith(b *testing.B) {
	item := `{"id":1,"title":"A title","user":{"login":"ann","id":2},"labels":[{"name":"bug"}],` + repeat(20, `"%s_url":"https://example.com/a/b"`) + `}`
	for _, items := range []int{1, 100, 5000} {
		value := rawjson.Value("[" + strings.Repeat(item+",", items-1) + item + "]")
		known := Shape(nil).With(value, nil)
		b.Run(fmt.Sprint(len(value), " bytes"), func(b *testing.B) {
			for b.Loop() {
				known.With(value, nil)
			}
		})
	}
}
