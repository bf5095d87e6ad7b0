package shape_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/toolwell/toolwell/internal/payload/shape"
	"github.com/toolwell/toolwell/internal/rawjson"
)

// outlineOf returns the outline in a value's notice, having checked what holds for every notice.
func outlineOf(t interface{ Fatalf(string, ...any) }, value string) string {
	next := strings.Repeat(`say "x" `, 62)
	notice := shape.Notice("id", value, rawjson.Value(value), next)
	if size := len(rawjson.Indent(notice)); !rawjson.Valid(notice) || size >= 2000 {
		t.Fatalf("the notice is invalid, or too long at %d: %s", size, notice)
	}
	fields := rawjson.Members(notice)
	if preview := fields.Text("preview"); preview == "" || !strings.HasPrefix(string([]rune(value)), preview) || fields.Text("next") != next {
		t.Fatalf("the preview or next is wrong: %s", notice)
	}
	return fields.Text("outline")
}

func TestNotice(t *testing.T) {
	const want = `{"source":{"id":"id","chars":4},"outline":"text, 2 lines","preview":"é\n😀\n","next":"go on"}`
	if got := string(shape.Notice("id", "é\n😀\n", nil, "go on")); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	huge := strings.Repeat("\x00", 5000)
	if notice := shape.Notice(huge, huge, nil, huge); len(notice) > 2000 {
		t.Errorf("the notice has %d bytes", len(notice))
	}
}

func TestOutline(t *testing.T) {
	for value, want := range map[string]string{
		`{"total":3,"items":[{"a":1,"b":[]},{"a":1.5,"b":["x",null],"c d":true}],"next":null}`: `{items: [2 × {b: [0-2 × string|null], a: number, "c d"?: boolean}], total: integer, next: null}`,

		`{"content":` + quote(`[{"a":{}}]`) + `}`: `{content: JSON string of [1 × {a: {}}]}`,
		`{"content":"[a]\nb\nc"}`:                 `{content: string of 3 lines}`,
		`[]`:                                      `[]`,
		`"one"`:                                   `text, 1 line`,
	} {
		if got := outlineOf(t, value); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestOutlineOfAwkwardValues(t *testing.T) {
	keys := func(n int, value string) string {
		return repeat(n, func(i int) string { return fmt.Sprintf(`"key%d":%s`, i, value) })
	}
	rows := "[" + repeat(50_000, func(int) string { return `{"id":1}` }) + "]"
	for _, c := range []struct{ name, value, want string }{
		{"many keys", "{" + keys(100_000, `{"v":1}`) + "}", "…99990 more: {v: integer}}"},
		{"a list after many keys", "{" + keys(100_000, "1") + `,"rows":` + rows + "}", "{rows: [50000 × {id: integer}], key0"},
		{"wide and nested", `{"meta":{` + keys(150, "1") + `},"data":{"rows":` + rows + "}}", "{data: {rows: [50000 × {id: integer}]}, meta: {key0"},
		{"a huge key", "{" + quote(strings.Repeat("\x01", 100_000)) + `:1,"b":2}`, `…": integer, b: integer}`},
		{"deep lists", strings.Repeat("[", 10_000) + strings.Repeat("]", 10_000), "[1 × …]"},
		{"deep objects", strings.Repeat(`{"a":`, 10_000) + "1" + strings.Repeat("}", 10_000), "{a: {…1 key}}"},
	} {
		if got := outlineOf(t, c.value); !strings.Contains(got, c.want) {
			t.Errorf("%s: the outline lacks %q: %s", c.name, c.want, got)
		}
	}
}
