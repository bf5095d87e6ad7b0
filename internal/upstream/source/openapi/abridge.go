package openapi

import (
	"bytes"

	"github.com/toolwell/toolwell/internal/rawjson"
	"github.com/toolwell/toolwell/internal/tool"
)

// The definitions in all the input schemas of an abridged document come to about allowanceFactor times the
// document's size, plus baseAllowance. An ordinary spec needs less, and loses nothing.
const (
	allowanceFactor = 16
	baseAllowance   = 16 << 20
)

// smallPart is the size up to which a part of a schema is kept whole, so that no reference is cut.
const smallPart = 512

// Abridged implements [tool.Abridger]. The operations whose input refers to definitions get equal shares of
// the allowance. A definition that is larger than a share is cut once, and all its operations use that copy.
func (d *document) Abridged() tool.Document {
	operations, schemas := d.index()
	referring := 0
	for _, op := range operations {
		if fields := rawjson.Members(op); bytes.Contains(fields.Get("parameters"), []byte(refPrefix)) || bytes.Contains(fields.Get("body"), []byte(refPrefix)) {
			referring++
		}
	}
	share := (baseAllowance + allowanceFactor*d.size) / max(referring, 1)
	abridged := make(map[string]rawjson.Value, len(schemas))
	for name, schema := range schemas {
		abridged[name] = abridge(schema, share)
	}
	return &document{
		index: func() (_, _ map[string]rawjson.Value) { return operations, abridged },
		size:  d.size, inputBudget: min(d.inputBudget, share),
	}
}

// abridge keeps about room bytes from the start of a value. A part gets at most half of the room that is
// left, so that long properties do not push out a description that follows them.
func abridge(v rawjson.Value, room int) rawjson.Value {
	room = max(room, smallPart)
	if len(v) <= room {
		return v
	}
	switch v.Kind() {
	case '"':
		return rawjson.String(tool.Abridge(rawjson.Text(v), room))
	case '[':
		var kept []rawjson.Value
		for rest := rawjson.Elements(v); len(rest) > 0 && room > 0; rest = rest[1:] {
			element := abridge(rest[0], room/2)
			kept, room = append(kept, element), room-len(element)-len(",")
		}
		return rawjson.Array(kept...)
	case '{':
		var kept rawjson.Object
		for rest := rawjson.Members(v); len(rest) > 0 && room > 0; rest = rest[1:] {
			member := rawjson.Member{Name: rest[0].Name, Value: abridge(rest[0].Value, room/2)}
			kept, room = append(kept, member), room-len(member.Name)-len(member.Value)-len(`"":,`)
		}
		return kept.Value()
	}
	return v
}
