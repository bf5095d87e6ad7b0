package signature

import (
	"slices"

	"github.com/toolwell/toolwell/internal/rawjson"
	"github.com/toolwell/toolwell/internal/tool"
)

const (
	proseChars = 200
	// An enum of more values than maxEnum gives the first of them as examples.
	maxEnum = 30
)

// extent is how many levels of properties are kept, and how many of those keep their descriptions.
type extent struct{ levels, described int }

var extents = []extent{{1, 0}, {2, 0}, {2, 1}, {3, 1}, {3, 2}, {4, 2}, {6, 2}, {6, 3}, {maxNesting, 3}, {maxNesting, maxNesting}}

// Abridge returns a schema in about size bytes: as it is if it fits, and else one without references
// that allows all that it does. What lies deepest loses its descriptions, and then all but its type.
func Abridge(schema rawjson.Value, size int) rawjson.Value {
	if len(schema) <= size || schema == nil {
		return schema
	}
	best := rawjson.Object{}.With("type", rawjson.Members(schema).Get("type")).Value()
	for _, e := range extents {
		a := abridger{reader: newReader(schema), extent: e, room: size}
		fuller := a.schema(a.root, 0)
		if len(fuller) > size || a.room < 0 || a.workLeft == 0 {
			break
		}
		best = fuller
	}
	return best
}

type abridger struct {
	*reader
	extent
	room int      // runs out no sooner than the real room does, which ends the walk
	open []string // the references being followed
}

// schema is given the number of properties that lead to a schema.
func (a *abridger) schema(schema rawjson.Value, level int) rawjson.Value {
	if a.room--; schema.Kind() != '{' || a.room < 0 || a.depth == maxIndirection || !a.spend(len(schema)) {
		return rawjson.EmptyObject
	}
	a.depth++
	defer func() { a.depth-- }()
	members := rawjson.Members(schema)
	var kept rawjson.Object
	if ref := members.Text("$ref"); ref != "" {
		targetLevel := level
		if slices.Contains(a.open, ref) {
			targetLevel = maxNesting
		}
		a.open = append(a.open, ref)
		kept = rawjson.Members(a.schema(a.resolve(ref), targetLevel))
		a.open = a.open[:len(a.open)-1]
	}
	for _, member := range members {
		if name, value := a.keyword(member.Name, member.Value, level); value != nil {
			kept, a.room = kept.With(name, value), a.room-len(name)
		}
	}
	if members.Get("prefixItems") != nil {
		kept = kept.Without("items") // which is then only about the rest
	}
	return kept.Value()
}

// keyword returns what stands for one, or a nil value.
func (a *abridger) keyword(name string, value rawjson.Value, level int) (string, rawjson.Value) {
	switch name {
	case "type", "nullable", "format", "const", "minimum", "maximum":
		return name, value
	case "enum":
		if values := rawjson.Elements(value); len(values) > maxEnum {
			return "examples", rawjson.Array(values[:maxEnum]...)
		}
		return name, value
	case "description":
		if level <= a.described {
			return name, rawjson.String(tool.Abridge(rawjson.Text(value), proseChars))
		}
	case "default":
		if level <= a.described && len(value) <= proseChars {
			return name, value
		}
	}
	if level >= a.levels {
		return name, nil
	}
	switch name {
	case "required":
		return name, value
	case "items":
		return name, a.schema(value, level)
	case "properties":
		properties := rawjson.Members(value)
		for i := range properties {
			properties[i].Value = a.schema(properties[i].Value, level+1)
		}
		return name, properties.Value()
	case "oneOf": // abridged, its members may overlap
		name = "anyOf"
		fallthrough
	case "anyOf", "allOf":
		members := rawjson.Elements(value)
		for i := range members {
			members[i] = a.schema(members[i], level)
		}
		return name, rawjson.Array(members...)
	}
	return name, nil
}
