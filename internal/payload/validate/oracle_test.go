package validate

import (
	"bytes"
	"flag"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"pgregory.net/rapid"

	"github.com/toolwell/toolwell/internal/rawjson"
)

var (
	someName   = rapid.SampledFrom([]string{"a", "b", "ab"})
	someCount  = rapid.IntRange(0, 2)
	someNumber = rapid.Map(rapid.SampledFrom([]string{"0", "1", "-1", "2", "1.5", "0.3", "9007199254740992", "9007199254740993"}),
		func(digits string) any { return rawjson.Value(digits) })
	someScalar = rapid.OneOf(someNumber, rapid.SampledFrom([]any{nil, true, false, "", "a", "ab", "abc"}))
)

func someValue(depth int) *rapid.Generator[any] {
	if depth == 0 {
		return someScalar
	}
	inner := someValue(depth - 1)
	return rapid.OneOf(someScalar, rapid.SliceOfN(inner, 0, 3).AsAny(), rapid.MapOfN(someName, inner, 0, 3).AsAny())
}

// someSchema uses the keywords that are judged, and with others set, those that are not too.
func someSchema(depth int, others bool) *rapid.Generator[any] {
	someNames := rapid.SliceOfNDistinct(someName, 1, 2, rapid.ID)
	someType := rapid.SampledFrom([]string{"string", "number", "integer", "boolean", "array", "object", "null"})
	type keyword struct {
		name  string
		value *rapid.Generator[any]
	}
	keywords := []keyword{
		{"type", someType.AsAny()}, {"type", rapid.SliceOfNDistinct(someType, 1, 4, rapid.ID).AsAny()},
		{"enum", rapid.SliceOfN(someScalar, 1, 4).AsAny()},
		{"minimum", someNumber}, {"maximum", someNumber}, {"exclusiveMinimum", someNumber}, {"exclusiveMaximum", someNumber},
		{"multipleOf", rapid.SampledFrom([]any{2, 0.1, 0.5})}, {"pattern", rapid.SampledFrom([]any{"^a$", "b"})},
		{"minLength", someCount.AsAny()}, {"maxLength", someCount.AsAny()}, {"minItems", someCount.AsAny()}, {"maxItems", someCount.AsAny()},
		{"minProperties", someCount.AsAny()}, {"maxProperties", someCount.AsAny()}, {"uniqueItems", rapid.Bool().AsAny()},
		{"required", someNames.AsAny()}, {"dependentRequired", rapid.MapOfN(someName, someNames, 1, 2).AsAny()},
	}
	if depth > 0 {
		inner := someSchema(depth-1, others)
		part := rapid.OneOf(inner, inner, rapid.SampledFrom([]any{false, map[string]any{"$ref": "#/properties/x"}}))
		list, byName := rapid.SliceOfN(inner, 1, 3).AsAny(), rapid.MapOfN(someName, part, 1, 3).AsAny()
		parts := []keyword{
			{"properties", byName}, {"patternProperties", byName}, {"additionalProperties", part},
			{"items", part}, {"prefixItems", list}, {"allOf", list}, {"anyOf", list},
		}
		if others {
			parts = append(parts, []keyword{{"oneOf", list}, {"not", inner}, {"if", inner}, {"then", inner}, {"contains", part}, {"unevaluatedProperties", part}}...)
		}
		keywords = append(parts, keywords...) // the first are drawn most often
	}
	return rapid.Custom(func(t *rapid.T) any {
		schema := map[string]any{}
		for _, k := range rapid.SliceOfN(rapid.SampledFrom(keywords), 1, 4).Draw(t, "keywords") {
			schema[k.name] = k.value.Draw(t, k.name)
		}
		return schema
	})
}

// A complete validator must refuse whatever is refused here, and agree wherever all keywords are judged.
func TestAgainstACompleteValidator(t *testing.T) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "300"} {
		if f := flag.Lookup(name); f.Value.String() == f.DefValue {
			_ = f.Value.Set(value)
		}
	}
	for name, others := range map[string]bool{"judged": false, "all": true} {
		schemas, values := someSchema(2, others), someValue(3)
		t.Run(name, rapid.MakeCheck(func(t *rapid.T) {
			decode := func(text rawjson.Value) any {
				decoded, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
				if err != nil {
					t.Fatal(err)
				}
				return decoded
			}
			schema := rawjson.Marshal(map[string]any{"properties": map[string]any{"x": schemas.Draw(t, "schema")}})
			compiler := jsonschema.NewCompiler()
			if err := compiler.AddResource("urn:schema", decode(schema)); err != nil {
				t.Fatal(err)
			}
			ours, theirs := Compile(schema), compiler.MustCompile("urn:schema")
			for range 10 {
				arguments := rawjson.Marshal(map[string]any{"x": values.Draw(t, "value")})
				got, want := ours.Check(arguments), theirs.Validate(decode(arguments))
				if got != nil && want == nil || got == nil && want != nil && !others {
					t.Fatalf("%s against %s: got %v, want %v", arguments, schema, got, want)
				}
			}
		}))
	}
}
