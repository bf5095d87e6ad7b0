package chat

import (
	"slices"

	"github.com/toolwell/toolwell/internal/rawjson"
)

// draft is an object that a stream sends in parts. Texts are joined, and what names something is replaced.
type draft struct {
	whole  rawjson.Object
	texts  map[string][]byte
	nested map[string]*draft
}

func (d *draft) take(part rawjson.Object) {
	if d.texts == nil {
		d.texts, d.nested = map[string][]byte{}, map[string]*draft{}
	}
	for _, m := range part {
		switch kind, names := m.Value.Kind(), slices.Contains([]string{"role", "id", "type", "name"}, m.Name); {
		case kind == '{':
			if d.nested[m.Name] == nil {
				d.nested[m.Name] = &draft{}
			}
			d.nested[m.Name].take(rawjson.Members(m.Value))
		case kind == '"' && !names: // still quoted, since a part may end between the halves of a surrogate pair
			d.texts[m.Name] = append(d.texts[m.Name], m.Value[1:len(m.Value)-1]...)
		case kind == 'n' || string(m.Value) == `""`:
			continue
		}
		d.whole = d.whole.With(m.Name, m.Value)
	}
}

func (d *draft) object() rawjson.Object {
	whole := d.whole
	for name, text := range d.texts {
		whole = whole.With(name, slices.Concat([]byte(`"`), text, []byte(`"`)))
	}
	for name, nested := range d.nested {
		whole = whole.With(name, nested.object().Value())
	}
	return whole
}
