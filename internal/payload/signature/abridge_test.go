package signature

import (
	"strings"
	"testing"

	"github.com/toolwell/toolwell/internal/rawjson"
)

func TestAbridgeGivesUpTheDeepestFirst(t *testing.T) {
	schema := `{"type":"object","required":["body"],"properties":{"body":{"description":"What to send.","$ref":"#/$defs/node"}},"$defs":{"unused":{"title":"` + strings.Repeat("x", 2000) + `"},` +
		`"node":{"type":"object","properties":{"id":{"description":"Which one.","const":9007199254740993},"next":{"oneOf":[{"$ref":"#/$defs/node"}]}}}}}`
	const start = `{"type":"object","required":["body"],"properties":{"body":{"type":"object"`
	for size, want := range map[int]string{
		10:   `{"type":"object"}`,
		100:  start + `}}}`,
		200:  start + `,"properties":{"id":{"const":9007199254740993},"next":{"anyOf":[{"type":"object"}]}},"description":"What to send."}}}`,
		1000: start + `,"properties":{"id":{"description":"Which one.","const":9007199254740993},"next":{"anyOf":[{"type":"object"}]}},"description":"What to send."}}}`,
		9000: schema,
	} {
		if got := string(Abridge(rawjson.Value(schema), size)); got != want {
			t.Errorf("in %d bytes:\n got %s\nwant %s", size, got, want)
		}
	}
}

func TestAnySchemaCanBeAbridged(t *testing.T) {
	check := func(name any, schema string, size int) {
		if got := Abridge(rawjson.Value(schema), size); len(got) > size || !rawjson.Valid(got) || len(schema) > size && strings.Contains(string(got), "$ref") {
			t.Errorf("%v: %.500s", name, got)
		}
	}
	for name, schema := range costlySchemas() {
		check(name, schema, 1000)
	}
	generator := schemas(3)
	for seed := range 200 {
		check(seed, generator.Example(seed), 20+seed)
	}
}
