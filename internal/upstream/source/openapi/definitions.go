package openapi

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"path"
	"strings"

	"github.com/toolwell/toolwell/internal/rawjson"
	"github.com/toolwell/toolwell/internal/tool"
)

// refPrefix comes before a definition's name, in the document and in a tool's schema alike.
const refPrefix = "#/$defs/"

// definitions are the schemas that others refer to, in one flat namespace.
type definitions struct {
	stored rawjson.Object
	names  map[*byte]string
	taken  map[string]bool
	// pending holds the schemas that have a name but are not converted yet.
	pending []node
}

func newDefinitions() definitions {
	return definitions{names: map[*byte]string{}, taken: map[string]bool{}}
}

func reference(name string) rawjson.Object {
	return rawjson.Object{{Name: "$ref", Value: rawjson.String(refPrefix + name)}}
}

// referenced returns the name of the definition that a schema refers to, or "".
func referenced(schema rawjson.Object) string {
	return strings.TrimPrefix(schema.Text("$ref"), refPrefix)
}

// refer turns a spec's $ref into a reference to a definition, and queues the target for conversion.
func (im *importer) refer(from *file, ref string) rawjson.Object {
	target, err := im.resolve(from, ref)
	if err != nil {
		im.warn("%v, so any value is taken there", err)
		return nil
	}
	d, id := &im.schemas, &target.value[0]
	if d.names[id] == "" {
		name := cmp.Or(tool.NameFrom(path.Base(ref)), "schema")
		if d.taken[name] {
			name = uniqueName(name+"_"+digest([]byte(ref)), d.taken)
		}
		d.names[id], d.taken[name] = name, true
		d.pending = append(d.pending, target)
	}
	return reference(d.names[id])
}

// defineReferenced converts the pending schemas, and any that they refer to in turn.
func (im *importer) defineReferenced() {
	d := &im.schemas
	for len(d.pending) > 0 && im.failure() == nil {
		next := d.pending[0]
		d.pending = d.pending[1:]
		im.define(d.names[&next.value[0]], im.convert(next, 0).Value())
	}
}

func (im *importer) define(name string, schema rawjson.Value) {
	im.schemas.stored = append(im.schemas.stored, rawjson.Member{Name: name, Value: schema})
	im.size += len(schema)
}

// hoist turns a schema that extends others into a definition, and returns a reference to it. Only definitions are
// merged with their parents, so merging never recurses, and a property that extends the schema around it stays finite.
func (im *importer) hoist(schema rawjson.Object) rawjson.Object {
	parents := parentsOf(schema)
	if schema.Get("allOf") == nil || len(parents) == 0 {
		return schema
	}
	value := schema.Value()
	name := parents[0] + "_" + digest(value)
	if !im.schemas.taken[name] {
		im.schemas.taken[name] = true
		im.define(name, value)
	}
	return reference(name)
}

func digest(text []byte) string {
	sum := sha256.Sum256(text)
	return fmt.Sprintf("%x", sum[:6])
}
