package chat

import (
	"slices"

	"github.com/toolwell/toolwell/internal/rawjson"
)

// accumulator rebuilds an object from a stream's deltas. Strings are concatenated, except identifiers (role,
// id, type and name), which are replaced.
type accumulator struct {
	whole  rawjson.Object
	texts  map[string][]byte
	nested map[string]*accumulator
}

func (a *accumulator) merge(part rawjson.Object) {
	if a.texts == nil {
		a.texts, a.nested = map[string][]byte{}, map[string]*accumulator{}
	}
	for _, m := range part {
		switch kind, names := m.Value.Kind(), slices.Contains([]string{"role", "id", "type", "name"}, m.Name); {
		case kind == '{':
			if a.nested[m.Name] == nil {
				a.nested[m.Name] = &accumulator{}
			}
			a.nested[m.Name].merge(rawjson.Members(m.Value))
		case kind == '"' && !names: // still quoted, since a part may end between the halves of a surrogate pair
			a.texts[m.Name] = append(a.texts[m.Name], m.Value[1:len(m.Value)-1]...)
		case kind == 'n' || string(m.Value) == `""`:
			continue
		}
		a.whole = a.whole.With(m.Name, m.Value)
	}
}

func (a *accumulator) object() rawjson.Object {
	whole := a.whole
	for name, text := range a.texts {
		whole = whole.With(name, slices.Concat([]byte(`"`), text, []byte(`"`)))
	}
	for name, nested := range a.nested {
		whole = whole.With(name, nested.object().Value())
	}
	return whole
}
