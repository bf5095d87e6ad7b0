package rawjson

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
)

func splitsAsTheWholeText(t *testing.T, data []byte) {
	t.Helper()
	outer, inner := Split(data, "b")
	if valid := json.Valid(data) && Value(data).Kind() == '{'; valid != (outer != nil) ||
		valid && (!reflect.DeepEqual(outer, Members(data)) || !reflect.DeepEqual(inner, outer.Object("b"))) {
		t.Fatalf("%q, which is valid: %v, was read as %q", data, valid, outer.Value())
	}
}

func TestEveryByteOfALongStringIsChecked(t *testing.T) {
	for offset := range 8 {
		for _, before := range []string{"", `\`, `\\`, `\"`, `\u00e`} {
			for b := range 256 {
				text := strings.Repeat("x", longString+offset) + before + string([]byte{byte(b)}) + strings.Repeat("y", 20)
				splitsAsTheWholeText(t, []byte(`{"a":"`+text+`"}`))
			}
		}
	}
}

func TestAbridgingChangesNoVerdict(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	pieces := []string{`\"`, `\"`, `\\`, `\n`, `\t`, `\/`, `\ud83d`, "n", "a", "words and more", "words and more", "é", "}", "\xdc\xa2", "\xff"}
	text := func() string {
		var quoted strings.Builder
		for range random.IntN(2) * random.IntN(longString) {
			quoted.WriteString(pieces[random.IntN(len(pieces))])
		}
		return `"` + quoted.String() + `"`
	}
	abridged := 0
	for range 2000 {
		data := []byte(`{` + text() + `: [` + text() + `,1],"b":{"c":` + text() + ` , ` + text() + `:2},"d":` + text() + `}`)
		if _, cuts := abridge(data); cuts != nil {
			abridged++
		}
		splitsAsTheWholeText(t, data)
		splitsAsTheWholeText(t, data[:random.IntN(len(data))])
		const damage = "\"\\\n\x00ux"
		data[random.IntN(len(data))] = damage[random.IntN(len(damage))]
		splitsAsTheWholeText(t, data)
	}
	if abridged < 1000 {
		t.Errorf("only %d texts were abridged", abridged)
	}
}

// FuzzLongStrings checks the fast path for long strings against the library. The fuzzer rarely makes
// a string that long, so its text is also tried with padding, at each alignment.
func FuzzLongStrings(f *testing.F) {
	for _, seed := range []string{
		`plain`, `\"\n\\\t\/\b\f\r`, `\u00e9\ud83d`, `\u00g9`, `\u00e`, `\x`, `\`, "\n", "\x1f", "\x7f\xdc\xa2\xff",
		`1234567\"`, `1234567\\"`, `","b":{"c":"`, `"},"`,
	} {
		f.Add(seed, uint8(0))
	}
	f.Fuzz(func(t *testing.T, text string, offset uint8) {
		quoted := []byte(`"` + strings.Repeat("x", int(offset%8)) + text + `"`)
		want := -1
		if value, err := jsontext.NewDecoder(bytes.NewReader(quoted), lenient).ReadValue(); err == nil {
			want = len(value)
		}
		if got := validStringEnd(quoted, 1); got != want {
			t.Fatalf("%q ends at %d, but the library says %d", quoted, got, want)
		}
		if got := stringEnd(quoted, 1); want >= 0 && got != want {
			t.Fatalf("%q is skipped to %d, but the library says %d", quoted, got, want)
		}
		padding := strings.Repeat("x", longString+int(offset%8))
		splitsAsTheWholeText(t, []byte(`{"a":"`+padding+text+`"}`))
		splitsAsTheWholeText(t, []byte(`{"b":{"a":"`+text+padding+`"},"c":"`+padding+`"}`))
	})
}

// BenchmarkLargeResult reads a message with 1 MB of JSON records as its text.
func BenchmarkLargeResult(b *testing.B) {
	const record = `{"id":1234,"state":"open","title":"The name of an invoice fails","body":"We list the invoices by owner, and nothing came back for a while."},`
	data := []byte(`{"id":1,"result":{"content":[{"type":"text","text":` + string(String(strings.Repeat(record, 1e6/len(record)))) + `}]}}`)
	for _, way := range []struct {
		name string
		read func()
	}{
		{"Split", func() { Split(data, "result") }},
		{"the library's check", func() { Valid(data) }},
		{"Members", func() { Members(data) }},
	} {
		b.Run(way.name, func(b *testing.B) {
			b.SetBytes(int64(len(data)))
			for b.Loop() {
				way.read()
			}
		})
	}
}
