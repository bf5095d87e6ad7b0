// Package observe learns the shape of a tool's results from the results it has returned. It keeps the names
// and types of fields, and never a value.
package observe

import (
	"slices"

	"github.com/toolwell/toolwell/internal/rawjson"
)

// maxPlaces limits the size of a shape. A larger shape loses its deepest levels.
const maxPlaces = 500

// Shape is what has been seen of a tool's results, in its stored form. A nil Shape has seen none.
type Shape []byte

// With returns the shape, widened to fit value too. The call's arguments help to tell keys that are data from
// field names.
func (s Shape) With(value, arguments rawjson.Value) Shape {
	root := merge(s.root(), newReader(arguments).read(rawjson.View(value), "", 0))
	for depth := maxDepth; root.count() > maxPlaces; depth-- {
		root.cut(depth)
	}
	return Shape(rawjson.Marshal(root))
}

// Schema returns the shape as a JSON Schema, or nil.
func (s Shape) Schema() rawjson.Value { return s.root().schema() }

func (s Shape) root() (root *place) {
	if rawjson.Unmarshal(s, &root) != nil {
		return nil
	}
	return root
}

// types is a set of JSON's types, in the order of typeNames.
type types uint8

const (
	object types = 1 << iota
	array
	text
	number
	boolean
	null
)

var typeNames = [...]string{"object", "array", "string", "number", "boolean", "null"}

// place summarizes the values seen at one position, such as the titles of a list's items. Its JSON form is
// stored: add fields, but never rename one.
type place struct {
	Types  types   `json:"types"`
	Items  *place  `json:"items,omitzero"`
	Fields []field `json:"fields,omitempty"`
	// Others holds the values whose keys are data.
	Others *place `json:"others,omitzero"`
	// Map marks an object whose keys are treated as data, whatever they look like. It is never unset.
	Map bool `json:"map,omitzero"`
	// Cut marks an object or list whose contents were dropped to stay within the limits. It is never unset.
	Cut bool `json:"cut,omitzero"`
}

type field struct {
	Name     string `json:"name"`
	Optional bool   `json:"optional,omitzero"`
	Value    *place `json:"value"`
}

// merge combines two places. It may modify and reuse both, and either may be nil.
func merge(a, b *place) *place {
	switch {
	case a == nil:
		return b
	case b == nil:
		return a
	case a.Cut || b.Cut:
		return &place{Types: a.Types | b.Types, Cut: true}
	}
	if a.Types&object == 0 {
		a.Fields = b.Fields
	} else if b.Types&object != 0 {
		a.Fields = mergeFields(a.Fields, b.Fields)
	}
	a.Types, a.Map = a.Types|b.Types, a.Map || b.Map
	a.Items, a.Others = merge(a.Items, b.Items), merge(a.Others, b.Others)
	a.collapseIfMap()
	return a
}

func mergeFields(known, seen []field) []field {
	at := make(map[string]int, len(seen))
	for i, f := range seen {
		at[f.Name] = i
	}
	for i := range known {
		f := &known[i]
		j, shared := at[f.Name]
		f.Optional = f.Optional || !shared || seen[j].Optional
		if shared {
			f.Value = merge(f.Value, seen[j].Value)
			delete(at, f.Name)
		}
	}
	for _, f := range seen {
		if _, isNew := at[f.Name]; isNew {
			known = append(known, field{f.Name, true, f.Value})
		}
	}
	return known
}

// collapseIfMap forgets the keys of an object that turns out to be a map, except for common words, which
// reveal no data.
func (p *place) collapseIfMap() {
	if p.Map = p.Map || looksLikeMap(p.Fields); !p.Map {
		return
	}
	p.Fields = slices.DeleteFunc(p.Fields, func(f field) bool {
		if isCommonWord(f.Name) {
			return false
		}
		p.Others = merge(p.Others, f.Value)
		return true
	})
}

func (p *place) children() []*place {
	places := []*place{p.Items, p.Others}
	for _, f := range p.Fields {
		places = append(places, f.Value)
	}
	return slices.DeleteFunc(places, func(inner *place) bool { return inner == nil })
}

func (p *place) count() int {
	count := 1
	for _, inner := range p.children() {
		count += inner.count()
	}
	return count
}

// cut drops everything nested more than depth levels below p.
func (p *place) cut(depth int) {
	if depth == 0 {
		*p = place{Types: p.Types, Cut: p.Types&(object|array) != 0}
	}
	for _, inner := range p.children() {
		inner.cut(depth - 1)
	}
}

func (p *place) schema() rawjson.Value {
	if p == nil {
		return nil
	}
	var names, required []string
	for i, name := range typeNames {
		if p.Types&(1<<i) != 0 {
			names = append(names, name)
		}
	}
	schema := rawjson.Object{{Name: "type", Value: rawjson.Marshal(names)}}
	if len(names) == 1 {
		schema = schema.With("type", rawjson.String(names[0]))
	}
	var properties rawjson.Object
	for _, f := range p.Fields {
		properties = append(properties, rawjson.Member{Name: f.Name, Value: f.Value.schema()})
		if !f.Optional {
			required = append(required, f.Name)
		}
	}
	schema = schema.With("properties", properties.ValueOrNil())
	if required != nil {
		schema = schema.With("required", rawjson.Marshal(required))
	}
	return schema.With("additionalProperties", p.Others.schema()).With("items", p.Items.schema()).Value()
}
