package openapi

import (
	"bytes"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/toolwell/toolwell/internal/rawjson"
)

// annotations are the keywords that describe a value without constraining it.
var annotations = []string{"title", "description", "default", "deprecated", "readOnly", "writeOnly"}

// subschemaShape says whether a keyword holds one schema, a list or a map of them.
type subschemaShape int

const (
	oneSchema subschemaShape = iota + 1
	listOfSchemas
	mapOfSchemas
)

var subschemas = map[string]subschemaShape{
	"items": oneSchema, "additionalProperties": oneSchema, "propertyNames": oneSchema, "contains": oneSchema, "not": oneSchema,
	"anyOf": listOfSchemas, "allOf": listOfSchemas, "prefixItems": listOfSchemas,
	"properties": mapOfSchemas, "patternProperties": mapOfSchemas,
}

func (h subschemaShape) kind() jsontext.Kind {
	if h == listOfSchemas {
		return '['
	}
	return '{'
}

// mapSubschemas returns a keyword's value with each schema in it changed.
func mapSubschemas(keyword string, value rawjson.Value, change func(rawjson.Value) rawjson.Value) rawjson.Value {
	switch subschemas[keyword] {
	case oneSchema:
		return change(value)
	case listOfSchemas:
		elements := oneOrMany(value)
		for i := range elements {
			elements[i] = change(elements[i])
		}
		return rawjson.Array(elements...)
	case mapOfSchemas:
		members := rawjson.Members(value)
		for i := range members {
			members[i].Value = change(members[i].Value)
		}
		return members.Value()
	}
	return value
}

// mapChildren returns a schema with change applied to each direct subschema. Boolean schemas are left alone.
func mapChildren(schema rawjson.Object, change func(rawjson.Object) rawjson.Object) rawjson.Object {
	changed := slices.Clone(schema)
	for i, member := range changed {
		changed[i].Value = mapSubschemas(member.Name, member.Value, func(child rawjson.Value) rawjson.Value {
			if child.Kind() != '{' {
				return child
			}
			return change(rawjson.Members(child)).Value()
		})
	}
	return changed
}

func objectSchema(properties rawjson.Object, required []string) rawjson.Object {
	return rawjson.Object{{Name: "type", Value: rawjson.String("object")}, {Name: "properties", Value: properties.Value()}}.With("required", nameList(required))
}

// nameList returns a JSON array of the names without duplicates, or nil if there are none.
func nameList(names []string) rawjson.Value {
	var list []rawjson.Value
	listed := map[string]bool{}
	for _, name := range names {
		if !listed[name] {
			list, listed[name] = append(list, rawjson.String(name)), true
		}
	}
	if list == nil {
		return nil
	}
	return rawjson.Array(list...)
}

func containsValue(values []rawjson.Value, value rawjson.Value) bool {
	return slices.ContainsFunc(values, func(other rawjson.Value) bool { return bytes.Equal(other, value) })
}
