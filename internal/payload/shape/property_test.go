package shape_test

import (
	"flag"
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/toolwell/toolwell/internal/payload/shape"
	"github.com/toolwell/toolwell/internal/rawjson"
)

// check runs a property on the same cases every time, unless -rapid.seed asks for others.
func check(t *testing.T, property func(*rapid.T)) {
	t.Helper()
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		if err := seed.Set("1"); err != nil {
			t.Fatal(err)
		}
	}
	rapid.Check(t, property)
}

func texts() *rapid.Generator[string] {
	pieces := rapid.SampledFrom([]string{"a", "A", "Ⱥ", "ⱥ", "😀", "\n", "\x00", `"`, `\`, " ", "\xff", "\xe2\x82", strings.Repeat("\x01", 300)})
	return rapid.Map(rapid.SliceOf(pieces), func(parts []string) string { return strings.Join(parts, "") })
}

func numbers() *rapid.Generator[string] {
	return rapid.StringMatching(`-?(0|[1-9][0-9]{0,30})(\.[0-9]{1,20})?([eE][+-]?[0-9]{1,3})?`)
}

// nested generates JSON with the given leaves.
func nested(leaves *rapid.Generator[string], depth, minItems, maxItems int) *rapid.Generator[string] {
	if depth == 0 {
		return leaves
	}
	inner := nested(leaves, depth-1, minItems, maxItems)
	keys := rapid.OneOf(rapid.SampledFrom([]string{"a", "items", "a.items"}), texts())
	return rapid.OneOf(leaves,
		rapid.Map(rapid.SliceOfN(inner, minItems, maxItems), func(items []string) string { return "[" + strings.Join(items, ", ") + "]" }),
		rapid.Custom(func(t *rapid.T) string {
			names := rapid.SliceOfNDistinct(rapid.Map(keys, quote), minItems, 4, rapid.ID).Draw(t, "keys")
			return "{" + repeat(len(names), func(i int) string { return names[i] + ": " + inner.Draw(t, "value") }) + "}"
		}))
}

func values() *rapid.Generator[string] {
	scalars := rapid.OneOf(numbers(), rapid.Map(texts(), quote), rapid.SampledFrom([]string{"null", "true"}))
	return nested(rapid.OneOf(scalars, rapid.Map(nested(scalars, 2, 0, 4), quote)), 4, 0, 4)
}

func TestPagesRejoin(t *testing.T) {
	check(t, func(t *rapid.T) {
		text, length := texts().Draw(t, "text"), rapid.IntRange(1, 50).Draw(t, "length")
		var joined []rune
		for page := (shape.Page{}); !page.EOF; {
			page, _ = shape.Read("id", text, page.NextOffset, length)
			joined = append(joined, []rune(page.Content)...)
		}
		if string(joined) != string([]rune(text)) {
			t.Fatalf("the pages join to %q", string(joined))
		}
	})
}

func TestMatchesCanBeRead(t *testing.T) {
	check(t, func(t *rapid.T) {
		text := texts().Draw(t, "before") + "Ⱥ" + texts().Draw(t, "after")
		found, _ := shape.Find("id", text, "ⱥ", shape.FindOptions{MaxMatches: 100})
		if want := strings.Count(text, "Ⱥ") + strings.Count(text, "ⱥ"); len(found.Matches) != min(want, 100) {
			t.Fatalf("%d matches of %d", len(found.Matches), want)
		}
		for _, match := range found.Matches {
			if page, _ := shape.Read("id", text, match.Offset, 1); page.Content != match.Match || !strings.EqualFold(match.Match, "ⱥ") {
				t.Fatalf("%+v reads as %q", match, page.Content)
			}
		}
	})
}

func TestNoticeIsAlwaysValidAndSmall(t *testing.T) {
	check(t, func(t *rapid.T) {
		if outlineOf(t, values().Draw(t, "value")) == "" {
			t.Fatal("there is no outline")
		}
	})
}

func TestProjectionKeepsDigits(t *testing.T) {
	check(t, func(rt *rapid.T) {
		number := numbers().Draw(rt, "number")
		value := `[{"other":1,"n":` + number + `}]`
		if rapid.Bool().Draw(rt, "in a string") {
			value = `{"content":` + quote(value) + `}`
		}
		if data, _ := apply(t, value, `[{"n":"number"}]`, "n="+number, 0); data != `[{"n":`+number+`}]` {
			rt.Fatalf("got %s", data)
		}
	})
}

func TestDataIsAlwaysValid(t *testing.T) {
	wants := nested(rapid.SampledFrom([]string{`"any"`, `"array"`, `"string?"`, `"a|b"`}), 3, 1, 1)
	check(t, func(t *rapid.T) {
		want := rapid.OneOf(rapid.Just(""), wants).Draw(t, "want")
		where := rapid.SampledFrom([]string{"", "a", "a>1", "a items!=x"}).Draw(t, "where")
		spec, err := shape.Parse(rawjson.Value(want), where, rapid.IntRange(0, 2).Draw(t, "limit"))
		if err != nil {
			t.Skip(err)
		}
		if data, _ := spec.Apply(rawjson.Value(values().Draw(t, "value"))); !rawjson.Valid(data) {
			t.Fatalf("got %s", data)
		}
	})
}

func BenchmarkFiftyMegabytes(b *testing.B) {
	rows := `{"items":[` + repeat(250_000, func(i int) string {
		return fmt.Sprintf(`{"id":%d,"user":{"login":"user%d"},"title":"Report %[1]d","body":%[3]q}`, i, i%1000, strings.Repeat("Some words about a login. ", 5))
	}) + `]}`
	deep := strings.Repeat("[", 9999) + rows[len(`{"items":[`):len(rows)-2]
	deep = deep[1:] + strings.Repeat("]", 9998)
	for name, value := range map[string]string{"rows": rows, "deep": deep} {
		for operation, run := range map[string]func(){
			"notice":  func() { shape.Notice("id", value, rawjson.Value(value), "") },
			"find":    func() { _, _ = shape.Find("id", value, "absent", shape.FindOptions{}) },
			"want":    func() { apply(b, value, `{"items":[{"id":"integer","user.login":"string"}]}`, "", 0) },
			"map":     func() { apply(b, value, `{"id":"integer"}`, "", 5) },
			"words":   func() { apply(b, value, "", "report 777", 0) },
			"compare": func() { apply(b, value, "", "id>249990", 0) },
		} {
			b.Run(name+"/"+operation, func(b *testing.B) {
				for b.Loop() {
					run()
				}
			})
		}
	}
}
