package openapi

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/toolwell/toolwell/internal/rawjson"
)

// sharing returns a document whose operations all use one definition, S. Each has a definition of its own too,
// which is given as a format with the operation's number.
func sharing(operations, properties int, own string) *document {
	var ops, schemas, shared []string
	for i := range operations {
		ops = append(ops, fmt.Sprintf(`"op%d":{"method":"POST","path":"/","body":{"schema":{"$ref":"#/$defs/Own%[1]d"}}}`, i))
		schemas = append(schemas, fmt.Sprintf(`"Own%d":`+own, i))
	}
	for i := range properties {
		shared = append(shared, fmt.Sprintf(`"prop%d":{"type":"string","description":"thing word %[1]d"}`, i))
	}
	return Load(fmt.Appendf(nil, `{"operations":{%s},"schemas":{%s,"S":{"properties":{%s},"description":"shared"}}}`,
		strings.Join(ops, ","), strings.Join(schemas, ","), strings.Join(shared, ","))).(*document)
}

var waysToShare = map[string]string{
	"holding":   `{"properties":{"own%[1]d":{},"s":{"$ref":"#/$defs/S"}}}`,
	"extending": `{"allOf":[{"$ref":"#/$defs/S"}],"properties":{"own%[1]d":{}}}`,
}

func TestAbridgedSchemasAreInStepWithTheSpec(t *testing.T) {
	const operations = 1000
	for name, own := range waysToShare {
		d := sharing(operations, 15_000, own)
		schema := d.Abridged().InputSchema("op7")
		if allowance := baseAllowance + allowanceFactor*d.size; operations*len(schema) > allowance || !rawjson.Valid(schema) {
			t.Errorf("%s: a spec of %d bytes has schemas of %d each: %.200s", name, d.size, len(schema), schema)
		}
		for _, word := range []string{"own7", "prop0", "thing word 100", "shared"} {
			if !bytes.Contains(schema, []byte(`"`+word+`"`)) {
				t.Errorf("%s: %q is lost", name, word)
			}
		}
		if !bytes.Contains(d.InputSchema("op7"), []byte("prop14999")) {
			t.Errorf("%s: the document itself was cut", name)
		}
	}
}

func TestOrdinarySpecIsNotAbridged(t *testing.T) {
	for name, own := range waysToShare {
		for _, d := range []*document{sharing(1000, 200, own), sharing(10, 15_000, own)} {
			if !bytes.Equal(d.Abridged().InputSchema("op7"), d.InputSchema("op7")) {
				t.Errorf("%s: a spec of %d bytes was cut", name, d.size)
			}
		}
	}
}

func BenchmarkAbridgedSchemas(b *testing.B) {
	for name, own := range waysToShare {
		for _, scale := range []int{1, 10} {
			d := sharing(1000*scale, 15_000*scale, own)
			b.Run(fmt.Sprintf("%s/x%d", name, scale), func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					abridged := d.Abridged()
					for i := range 1000 * scale {
						abridged.InputSchema(fmt.Sprint("op", i))
					}
				}
			})
		}
	}
}
