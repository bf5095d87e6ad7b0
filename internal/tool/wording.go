package tool

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"

	"github.com/toolwell/toolwell/internal/rawjson"
)

// Wording is the user's description of a tool, which replaces the upstream's. Its JSON form is stored: add
// fields, but never rename one.
type Wording struct {
	// Kind is the mode in which the wording was written: "rewrite" or "compress".
	Kind        string `json:"kind"`
	Description string `json:"description"`
	// Parameters holds descriptions, by name.
	Parameters map[string]string `json:"parameters,omitempty"`
	// Basis is the [Tool.Basis] of the tool when the wording was written.
	Basis string `json:"basis"`
}

// Parameter is a top-level field of a tool's arguments.
type Parameter struct {
	Name        string
	Type        rawjson.Value
	Required    bool
	Description string
}

// Parameters returns the parameters that can have a description, in the schema's order.
func (t *Tool) Parameters() (all []Parameter) {
	schema := rawjson.Members(t.InputSchema())
	required := map[string]bool{}
	for _, name := range rawjson.Elements(schema.Get("required")) {
		required[rawjson.Text(name)] = true
	}
	for _, property := range schema.Object("properties") {
		if fields := rawjson.Members(property.Value); fields != nil {
			all = append(all, Parameter{property.Name, fields.Get("type"), required[property.Name], fields.Text("description")})
		}
	}
	return all
}

// Basis is a fingerprint of everything that the author of a [Wording] is shown of a tool. It is stored, so
// changing its inputs makes every wording stale.
func (t *Tool) Basis() string {
	var parameters []string
	for _, p := range t.Parameters() {
		parameters = append(parameters, rawjson.Canonical(rawjson.Array(rawjson.String(p.Name), rawjson.Array(p.Type), rawjson.Marshal(p.Required), rawjson.String(p.Description))))
	}
	slices.Sort(parameters)
	sum := sha256.Sum256(rawjson.Marshal(append(parameters, t.Description)))
	return hex.EncodeToString(sum[:16])
}

// Fits reports whether w is not nil, and the upstream's definition of the tool has not changed since w was
// written.
func (w *Wording) Fits(t *Tool) bool { return w != nil && w.Basis == t.Basis() }

// Reworded returns the tool with a wording applied, or unchanged if the wording is nil or stale.
func (t Tool) Reworded(w *Wording) Tool {
	if !w.Fits(&t) {
		return t
	}
	entry := rawjson.Members(t.Entry).With("description", rawjson.String(w.Description))
	if len(w.Parameters) > 0 {
		schema := rawjson.Members(t.InputSchema())
		properties := schema.Object("properties")
		for i, property := range properties {
			if text, ok := w.Parameters[property.Name]; ok {
				properties[i].Value = rawjson.Members(property.Value).With("description", rawjson.String(text)).Value()
			}
		}
		t.input = schema.With("properties", properties.Value()).Value()
		if t.Document == nil {
			entry = entry.With("inputSchema", t.input)
		}
	}
	t.Description, t.Entry = w.Description, entry.Value()
	return t
}
