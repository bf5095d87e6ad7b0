package signature

import (
	"slices"

	"github.com/toolwell/toolwell/internal/rawjson"
	"github.com/toolwell/toolwell/internal/tool"
)

const (
	proseChars = 200
	// An enum with more than maxEnum values is replaced by its first maxEnum values, as examples.
	maxEnum = 30
)

// extent is how many levels of properties are kept, and how many of those levels keep their descriptions.
type extent struct{ levels, described int }

var extents = []extent{{1, 0}, {2, 0}, {2, 1}, {3, 1}, {3, 2}, {4, 2}, {6, 2}, {6, 3}, {maxNesting, 3}, {maxNesting, maxNesting}}

// Abridge shortens a schema to about size bytes. A schema that fits is returned unchanged. Otherwise the
// result has no references, and allows every value that the original does. The deepest parts first lose their
// descriptions, and then everything but their type.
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
	room int      // an upper bound on the bytes left; the walk ends when it runs out
	open []string // the references being followed
}

// schema abridges a subschema that is nested level properties deep.
func (a *abridger) schema(schema rawjson.Value, level int) rawjson.Value {
	a.room--
	if schema.Kind() != '{' || a.room < 0 || a.depth == maxIndirection || !a.spend(len(schema)) {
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
		kept = kept.Without("items") // beside prefixItems, items covers only the remaining elements
	}
	return kept.Value()
}

// keyword returns the abridged form of a keyword, with a nil value if the keyword is dropped.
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
	case "oneOf": // once abridged, its members may overlap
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
