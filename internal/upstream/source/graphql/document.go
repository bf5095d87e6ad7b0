package graphql

import (
	"sync"

	"github.com/toolwell/toolwell/internal/rawjson"
	"github.com/toolwell/toolwell/internal/tool"
)

// document is a [tool.Document] and a [tool.Selectable].
type document struct {
	operations func() map[string]*operation
}

// Load prepares the document of a listing, which is read when it is first needed.
func Load(stored rawjson.Value) tool.Document {
	return &document{sync.OnceValue(func() map[string]*operation {
		var s schema
		if rawjson.Unmarshal(stored, &s) != nil {
			return nil
		}
		byTool := map[string]*operation{}
		for _, op := range s.operations() {
			byTool[op.tool] = op
		}
		return byTool
	})}
}

func (d *document) InputSchema(tool string) rawjson.Value {
	if op := d.operations()[tool]; op != nil {
		return op.inputSchema()
	}
	return nil
}

func (d *document) OutputSchema(tool string) rawjson.Value {
	if op := d.operations()[tool]; op != nil {
		return op.schema.outputSchema(op.Type, op.defaultSelection()).Value()
	}
	return nil
}

func (d *document) Fields(tool string) string {
	if op := d.operations()[tool]; op != nil && op.selectName() != "" {
		return op.describeFields()
	}
	return ""
}
