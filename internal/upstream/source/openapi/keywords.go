package openapi

import (
	"bytes"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/toolwell/toolwell/internal/rawjson"
)

// annotations are the keywords that say something of a value without constraining it.
var annotations = []string{"title", "description", "default", "deprecated", "readOnly", "writeOnly"}

// holding is the way in which a keyword holds schemas.
type holding int

const (
	oneSchema holding = iota + 1
	listOfSchemas
	mapOfSchemas
)

var subschemas = map[string]holding{
	"items": oneSchema, "additionalProperties": oneSchema, "propertyNames": oneSchema, "contains": oneSchema, "not": oneSchema,
	"anyOf": listOfSchemas, "allOf": listOfSchemas, "prefixItems": listOfSchemas,
	"properties": mapOfSchemas, "patternProperties": mapOfSchemas,
}

func (h holding) kind() jsontext.Kind {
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

// mapChildren returns a schema with each of those directly in it changed. True and false stay.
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

// nameList returns each of some names once, or nil for none.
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

func holds(values []rawjson.Value, value rawjson.Value) bool {
	return slices.ContainsFunc(values, func(other rawjson.Value) bool { return bytes.Equal(other, value) })
}
