package rawjson

import (
	"encoding/json"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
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
