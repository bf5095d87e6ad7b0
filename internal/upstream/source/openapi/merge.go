package openapi

import (
	"bytes"
	"slices"

	"github.com/toolwell/toolwell/internal/rawjson"
)

// parentsOf returns the names of the definitions that a schema refers to with $ref, directly or in allOf.
func parentsOf(schema rawjson.Object) (parents []string) {
	if name := referenced(schema); name != "" {
		parents = append(parents, name)
	}
	for _, member := range rawjson.Elements(schema.Get("allOf")) {
		if name := referenced(rawjson.Members(member)); name != "" {
			parents = append(parents, name)
		}
	}
	return parents
}

func withoutParents(schema rawjson.Object) rawjson.Object {
	rest := slices.DeleteFunc(rawjson.Elements(schema.Get("allOf")), func(member rawjson.Value) bool {
		return referenced(rawjson.Members(member)) != ""
	})
	if len(rest) == 0 {
		return schema.Without("$ref", "allOf")
	}
	return schema.Without("$ref").With("allOf", rawjson.Array(rest...))
}

// merge combines two schemas that both apply, as spec authors intend allOf: the later refines the earlier, and
// additionalProperties in one does not exclude the other's properties.
func merge(earlier, later rawjson.Object) rawjson.Object {
	if len(earlier) == 0 {
		return later
	}
	merged := earlier
	for _, member := range later {
		name, value := member.Name, member.Value
		old := merged.Get(name)
		switch {
		case old == nil || bytes.Equal(old, value):
		case name == "properties":
			value = mergeProperties(rawjson.Members(old), rawjson.Members(value))
		case name == "items":
			value = refine(old, value)
		case name == "required":
			value = nameList(append(texts(old), texts(value)...))
		case name == "anyOf":
			name, value = "allOf", rawjson.Array(rawjson.Object{member}.Value())
			fallthrough
		case name == "allOf":
			value = rawjson.Array(append(rawjson.Elements(merged.Get(name)), rawjson.Elements(value)...)...)
		}
		merged = merged.With(name, value)
	}
	if merged.Get("anyOf") != nil && merged.Get("additionalProperties").Kind() == 'f' {
		return merged.Without("additionalProperties")
	}
	return merged
}

func mergeProperties(earlier, later rawjson.Object) rawjson.Value {
	index := make(map[string]int, len(earlier))
	for i, member := range earlier {
		index[member.Name] = i
	}
	for _, member := range later {
		if i, ok := index[member.Name]; ok {
			earlier[i].Value = refine(earlier[i].Value, member.Value)
		} else {
			earlier = append(earlier, member)
		}
	}
	return earlier.Value()
}

// refine merges two schemas of one property. If the later one changes the type, it replaces the earlier.
func refine(earlier, later rawjson.Value) rawjson.Value {
	a, b := rawjson.Members(earlier), rawjson.Members(later)
	if b.Get("$ref") != nil || b.Get("anyOf") != nil || b.Get("type") != nil && !bytes.Equal(a.Get("type"), b.Get("type")) {
		return later
	}
	return merge(a, b).Value()
}
