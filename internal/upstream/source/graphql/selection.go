package graphql

import (
	"strings"
)

// selection is a selection set that Toolwell generates.
type selection []pick

// pick is a field, or else a fragment on a type.
type pick struct {
	field *field
	alias string
	on    string
	parts selection
}

var typename = pick{field: &field{Name: "__typename", Type: "String!"}}

// key is the name that a field has in the response.
func (p pick) key() string {
	if p.alias != "" {
		return p.alias
	}
	return p.field.Name
}

func (p pick) String() string {
	switch {
	case p.on != "":
		return "... on " + p.on + p.parts.braced()
	case p.alias != "":
		return p.alias + ": " + p.field.Name + p.parts.braced()
	}
	return p.field.Name + p.parts.braced()
}

func (s selection) String() string {
	texts := make([]string, len(s))
	for i, p := range s {
		texts[i] = p.String()
	}
	return strings.Join(texts, " ")
}

func (s selection) braced() string {
	if len(s) == 0 {
		return ""
	}
	return " { " + s.String() + " }"
}

// responseKeys maps each key in the response of one selection set to its field and type. GraphQL requires the set's
// fragments to agree on these.
type responseKeys map[string]string

// claim reserves the response key of a fragment's field. If the key already means something else, the field gets an
// alias with its type's name, such as pullRequestState.
func (k responseKeys) claim(p pick, on string) pick {
	meaning := p.String() + string(p.field.Type)
	if known := k[p.key()]; known != "" && known != meaning {
		p.alias = strings.ToLower(on[:1]) + on[1:] + strings.ToUpper(p.field.Name[:1]) + p.field.Name[1:]
		for k[p.alias] != "" {
			p.alias += "_"
		}
	}
	k[p.key()] = meaning
	return p
}
