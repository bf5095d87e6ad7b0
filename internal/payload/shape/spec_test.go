package shape_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/toolwell/toolwell/internal/payload/shape"
	"github.com/toolwell/toolwell/internal/rawjson"
)

const issues = `[
	{"n":1,"title":"Dark mode","state":"open","stars":9,"tags":["ui"],"user":{"login":"ann"},"at":"2025-01-31"},
	{"n":2,"title":"Login page is slow","state":"closed","stars":10,"tags":[],"user":null,"at":"2025-02-01"},
	{"n":3,"title":"Login failure","state":"Open","stars":100,"tags":["bug","ui"],"user":{"login":"US"}}]`

func apply(t testing.TB, value, want, where string, limit int) (string, shape.Meta) {
	t.Helper()
	spec, err := shape.Parse(rawjson.Value(want), where, limit)
	if err != nil {
		t.Fatal(err)
	}
	data, meta := spec.Apply(rawjson.Value(value))
	return string(data), meta
}

func quote(text string) string { return string(rawjson.String(text)) }

func repeat(n int, item func(i int) string) string {
	parts := make([]string, n)
	for i := range parts {
		parts[i] = item(i)
	}
	return strings.Join(parts, ",")
}

func TestWant(t *testing.T) {
	for _, c := range []struct{ name, value, want, data, missing, mismatched string }{
		{"keys as requested", `{"b":1.10,"a":9007199254740993,"c":0}`, `{"a":"INTEGER","b":"number"}`, `{"a":9007199254740993,"b":1.10}`, "", ""},
		{"absent and null", `{"b":null}`, `{"a":"any","b":"any","c":"any?","d":["any"],"e":{"f":"any"}}`, `{"a":null,"b":null,"c":null,"d":null,"e":null}`, "/a /b /d /e", ""},
		{"no coercion", `{"a":"1","b":1.5,"c":2.0,"d":0}`, `{"a":"number","b":"integer","c":"integer","d":"boolean"}`, `{"a":"1","b":1.5,"c":2.0,"d":0}`, "", "/a /b /d"},
		{"alternatives", `["OPEN",2,"x",null]`, `["open|2?"]`, `["OPEN",2,"x",null]`, "", "/2"},
		{"exact name first", `{"User_ID":1,"userid":2}`, `{"userid":"any","user id":"any"}`, `{"userid":2,"user id":1}`, "", ""},
		{"dotted path", issues, `[{"User.login":"string"}]`, `[{"User.login":"ann"},{"User.login":null},{"User.login":"US"}]`, "/1/User.login", ""},
		{"no path through arrays", `{"a":[{"b":1}]}`, `{"a.0.b":"any","a.b":"any"}`, `{"a.0.b":null,"a.b":null}`, "/a.0.b /a.b", ""},
		{"list of one", `{"a":1}`, `{"a":["integer"]}`, `{"a":[1]}`, "", ""},
		{"object maps over lists", `[{"a":1},[{"a":2}],3]`, `{"a":"any"}`, `[{"a":1},[{"a":2}],null]`, "", "/2"},
		{"scalar root", `42`, `{"a":"any"}`, `null`, "", "/"},
		{"list from a wrapper", `{"items":` + issues + `}`, `[{"n":"any"}]`, `[{"n":1},{"n":2},{"n":3}]`, "", ""},
		{"wrapper for a bare array", `[{"a":1},{}]`, `{"total":"integer?","items":[{"a":"any"}]}`, `{"total":null,"items":[{"a":1},{"a":null}]}`, "/items/1/a", ""},
		{"wrapper for an empty array", `[]`, `{"items":[{"a":"any"}]}`, `{"items":[]}`, "", ""},
		{"items that have items", `[{"items":[1]},{"items":[2]}]`, `{"items":["any"]}`, `[{"items":[1]},{"items":[2]}]`, "", ""},
		{"into a string", `{"content":` + quote(`{"a":{"b":1.10}}`) + `}`, `{"content":{"a":"object"},"content.a.b":"number"}`, `{"content":{"a":{"b":1.10}},"content.a.b":1.10}`, "", ""},
		{"into a string unasked", `{"content":` + quote(`{"a":1}`) + `}`, `{"a":"any"}`, `{"a":1}`, "", ""},
		{"bare array in a string", `{"content":` + quote(`[{"a":1}]`) + `}`, `{"items":[{"a":"any"}]}`, `{"items":[{"a":1}]}`, "", ""},
		{"string stays a string", `{"a":"[1]","b":"[1]","c":"[1]","d":[1,2]}`, `{"a":"string","b":"array","c":"any","d":"any"}`, `{"a":"[1]","b":[1],"c":"[1]","d":[1,2]}`, "", ""},
		{"only string stays a string", `{"c":"[1]"}`, `{"c":"any"}`, `{"c":"[1]"}`, "", ""},
		{"want in a string", `{"a":1,"b":2}`, quote(` {"a":"any"}`), `{"a":1}`, "", ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			data, meta := apply(t, c.value, c.want, "", 0)
			missing, mismatched := strings.Join(meta.Missing, " "), strings.Join(meta.Mismatched, " ")
			if data != c.data || missing != c.missing || mismatched != c.mismatched || meta.Method != shape.MethodProjection {
				t.Errorf("got %s, %+v\nwant %s, missing %q, mismatched %q", data, meta, c.data, c.missing, c.mismatched)
			}
		})
	}
}

func TestWhere(t *testing.T) {
	for where, want := range map[string][]int{
		"login failures":           {2, 1},
		"title":                    {},
		"US":                       {2},
		"100":                      {2},
		"state=open":               {0, 2},
		"state = open AND stars>9": {2},
		"state!=open":              {1},
		"stars<=10.0":              {0, 1},
		"n=1|3":                    {0, 2},
		`title="dark mode"`:        {0},
		"tags=ui, tags!=bug":       {0},
		"user.login=ann":           {0},
		"user=null":                {1},
		"at>=2025-02":              {1},
		"login state=open":         {2},
		"mode=x":                   {0},
	} {
		if _, meta := apply(t, issues, "", where, 0); !slices.Equal(meta.Items.SourceIndexes, want) {
			t.Errorf("where %q keeps %v, want %v", where, meta.Items.SourceIndexes, want)
		}
	}
}

func TestNarrowing(t *testing.T) {
	wrapped := `{"total":3,"items":` + issues + `}`
	long := quote(strings.Repeat("filler needle ", 2000) + "tail")
	for _, c := range []struct {
		name, value, want, where string
		limit                    int
		data, arrayPath          string
	}{
		{"limit alone", `[1.10, 2, 3]`, "", "", 2, `[1.10,2]`, "/"},
		{"usual name", `{"a":[1,2,3],"data":[4,5],"results":[6]}`, "", "", 1, `[6]`, "/results"},
		{"longest", `{"a":[1],"b/c":[2,3]}`, "", "", 1, `[2]`, "/b~1c"},
		{"nested", `{"errors":[],"data":{"repo":{"nodes":[1,2]}}}`, "", "", 1, `[1]`, "/data/repo/nodes"},
		{"in a string", `{"content":"[1,2]"}`, "", "", 1, `[1]`, "/content"},
		{"named by the want", wrapped, `{"total":"any","items":[{"n":"any"}]}`, "login failure", 1, `{"total":3,"items":[{"n":3}]}`, "/items"},
		{"the want picks the list", `{"items":[1,2],"x":{"y":[3,4]}}`, `{"x.y":"array"}`, "", 1, `{"x.y":[3]}`, "/x/y"},
		{"object for each item", wrapped, `{"n":"any"}`, "dark", 0, `[{"n":1}]`, "/items"},
		{"object for each of the first", wrapped, `{"n":"any"}`, "", 1, `[{"n":1}]`, "/items"},
		{"object for the root", wrapped, `{"total":"any"}`, "", 1, `{"total":3}`, ""},
		{"no list", `{"a":1}`, "", "x", 0, `{"a":1}`, ""},
		{"large ids", `[{"id":9007199254740992},{"id":9007199254740993}]`, "", "id=9007199254740993", 0, `[{"id":9007199254740993}]`, "/"},
		{"keys in a string", `["{\"dog\":1}","{\"a\":\"dog\"}"]`, "", "dog", 0, `["{\"a\":\"dog\"}"]`, "/"},
		{"end of a long item", `["x",` + long + `]`, "", "tail", 0, `[` + long + `]`, "/"},
		{"a long item counts once", `[` + long + `,"a needle here"]`, "", "filler needle", 2, `[` + long + `,"a needle here"]`, "/"},
		{"paragraphs", quote("cats\npurr\r\n\r\n\ndogs\nbark\n"), "", "dog", 0, `["dogs\nbark"]`, "/"},
		{"lines", quote("cats\r\ndogs\nbirds"), "", "", 2, `["cats","dogs"]`, "/"},
		{"wrapped text", `{"tags":[],"content":"cats purr all day\ndogs bark"}`, "", "dog", 0, `["dogs bark"]`, "/content"},
	} {
		t.Run(c.name, func(t *testing.T) {
			if data, meta := apply(t, c.value, c.want, c.where, c.limit); data != c.data || meta.ArrayPath != c.arrayPath {
				t.Errorf("got %.200s at %q, want %.200s at %q", data, meta.ArrayPath, c.data, c.arrayPath)
			}
		})
	}
}

func TestMeta(t *testing.T) {
	_, meta := apply(t, issues, `{"items":[{"at":"string"}]}`, "login failure", 0)
	const want = `{"method":"projection","missing":["/items/2/at"],"mismatched":[],"notes":[],"arrayPath":"/",` +
		`"items":{"total":3,"kept":2,"sourceIndexes":[2,1]},"filter":{"where":"login failure","ranking":"lexical"}}`
	if got := string(rawjson.Marshal(meta)); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestNotes(t *testing.T) {
	for _, c := range []struct{ value, want, where, method, note string }{
		{`"plain text"`, `{"a":"any"}`, "", shape.MethodNone, "is text"},
		{`{"a":1}`, "", "x", shape.MethodNone, "no list"},
		{`{"result":[1]}`, `{"items":["any"]}`, "", shape.MethodProjection, "{result: [1 × integer]}"},
		{issues, "", "colour=red", shape.MethodFilterOnly, "No item has the key colour"},
		{"[" + repeat(21, func(int) string { return `"x"` }) + "]", "", "x", shape.MethodFilterOnly, "than the 20 kept"},
	} {
		if _, meta := apply(t, c.value, c.want, c.where, 0); meta.Method != c.method || !strings.Contains(strings.Join(meta.Notes, " "), c.note) {
			t.Errorf("got %+v, want method %s and a note with %q", meta, c.method, c.note)
		}
	}
}

func TestMetaStaysSmall(t *testing.T) {
	value := "[" + repeat(10_000, func(i int) string { return fmt.Sprintf(`{"a":%d,"c":1}`, i) }) + `,{"a":"last"}]`
	_, meta := apply(t, value, `[{"a":"string","b":"any","c":"any"}]`, "", 20_000)
	if size := len(rawjson.Marshal(meta)); size > 2000 || len(meta.Notes) != 3 || meta.Items.Kept != 10_001 {
		t.Errorf("meta has %d bytes, notes %q and %d kept", size, meta.Notes, meta.Items.Kept)
	}
	if !slices.Contains(meta.Missing, "/10000/c") {
		t.Errorf("the one missing c is hidden: %v", meta.Missing)
	}
	if data, _ := apply(t, value, "", "9999", 0); data != `[{"a":9999,"c":1}]` {
		t.Errorf("where in a long list gave %s", data)
	}
}

func TestDeepValuesFitAnEnvelope(t *testing.T) {
	for _, value := range []string{
		strings.Repeat("[", 10_000) + `"x"` + strings.Repeat("]", 10_000),
		strings.Repeat(`{"a":`, 10_000) + `"x"` + strings.Repeat("}", 10_000),
	} {
		for _, want := range []string{"", `"any"`, `{"a":"any"}`, `{"items":[["any"]]}`} {
			data, _ := apply(t, value, want, "x", 0)
			if envelope := `{"steps":[{"data":` + data + `}]}`; !rawjson.Valid([]byte(envelope)) {
				t.Errorf("want %s gives data that cannot be wrapped", want)
			}
		}
	}
}

func TestParseAbsent(t *testing.T) {
	for _, want := range []string{"", "null", `""`} {
		spec, err := shape.Parse(rawjson.Value(want), " ", 0)
		if spec != nil || err != nil {
			t.Fatalf("Parse(%q) = %v, %v", want, spec, err)
		}
		if data, meta := spec.Apply(rawjson.Value(`"[1]"`)); string(data) != `"[1]"` || meta.Method != shape.MethodNone {
			t.Errorf("no spec gave %s, %+v", data, meta)
		}
	}
}

func TestParseErrors(t *testing.T) {
	for want, message := range map[string]string{
		`{"items":[{"a":"str"}]}`: `want at /items/0/a: "str" is not a type: use string,`,
		`{"a":[]}`:                "want at /a: the list has 0 elements",
		`["a","b"]`:               "want at /: the list has 2 elements",
		`{"a":true}`:              "want at /a: true is not a shape",
		`{"a":{}}`:                "want at /a: {} keeps nothing",
		`{"a":"x|"}`:              "empty alternative",
		`{"a":"any","a":"any"}`:   "twice",
		`{a:string}`:              "want is not JSON",
		`"{\"a\":"`:               "want is not JSON",

		strings.Repeat("[", 40) + `"any"` + strings.Repeat("]", 40): "nested more than 32",
		`{"` + strings.Repeat("a.", 40) + `":"any"}`:                "nested more than 32",
		`{"` + strings.Repeat("a", 20_000) + `":"any"}`:             "over 16 KiB",
	} {
		if _, err := shape.Parse(rawjson.Value(want), "", 0); err == nil || !strings.Contains(err.Error(), message) {
			t.Errorf("Parse(%.40s) = %v, want %q", want, err, message)
		}
	}
	if _, err := shape.Parse(nil, "", -1); err == nil {
		t.Error("a negative limit was accepted")
	}
	if _, err := shape.Parse(nil, strings.Repeat("x", 5000), 0); err == nil {
		t.Error("an overlong where was accepted")
	}
}
