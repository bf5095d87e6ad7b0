package graphql

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/gqlerror"
	"github.com/vektah/gqlparser/v2/parser"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/toolwell/toolwell/internal/guard/egress"
	"github.com/toolwell/toolwell/internal/rawjson"
	"github.com/toolwell/toolwell/internal/tool"
)

// readFile reads a schema in SDL, or the JSON result of an introspection query. text is an upload's content, or nil to
// read the file at path.
func readFile(path string, text []byte) (_ *schema, err error) {
	const wanted = "give a GraphQL schema, as SDL or as the JSON result of introspection"
	if text == nil {
		if info, err := os.Stat(path); err == nil && (!info.Mode().IsRegular() || info.Size() > egress.MaxBody) {
			return nil, tool.Errorf(tool.Unavailable, "%s is not a file of at most 64 MiB; %s", path, wanted)
		}
		text, err = os.ReadFile(path)
	}
	if err == nil {
		text, _, err = transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), text)
	}
	if err != nil {
		return nil, tool.Errorf(tool.Unavailable, "cannot read the schema: %v", err)
	}

	var found *schema
	trimmed := bytes.TrimSpace(text)
	switch {
	case len(trimmed) == 0:
		return nil, tool.Errorf(tool.Unavailable, "%s is empty; %s", path, wanted)
	case isHTML(text):
		return nil, tool.Errorf(tool.Unavailable, "%s is an HTML page; %s", path, wanted)
	case trimmed[0] != '{':
		found, err = fromSDL(string(text))
	default:
		if err := rawjson.Check(trimmed); err != nil {
			return nil, tool.Errorf(tool.Refused, "%s is not valid JSON (%v); check that it is whole", path, err)
		}
		result := rawjson.Members(trimmed)
		described := slices.Concat(result, result.Object("data")).Get("__schema")
		if described.Kind() != '{' {
			return nil, tool.Errorf(tool.Unavailable, "%s is JSON without a __schema; %s", path, wanted)
		}
		found, err = fromIntrospection(described)
	}
	if err != nil {
		return nil, tool.Errorf(tool.Refused, "cannot read the GraphQL schema %s: %v", path, err)
	}
	return found, nil
}

// fromSDL requires only that the text parses and defines every type that it uses. Published schemas often use
// directives that they do not declare, or break rules that do not matter to a client.
func fromSDL(text string) (*schema, error) {
	parsed, err := parser.ParseSchema(&ast.Source{Input: text})
	if err != nil {
		return nil, syntaxError(err)
	}
	s := newSchema()
	for _, part := range slices.Concat(parsed.Definitions, parsed.Extensions) {
		s.extend(part)
	}
	if len(parsed.Schema) == 0 && s.Types["Query"] != nil {
		s.Query = "Query"
	}
	if len(parsed.Schema) == 0 && s.Types["Mutation"] != nil {
		s.Mutation = "Mutation"
	}
	for _, roots := range slices.Concat(parsed.Schema, parsed.SchemaExtension) {
		for _, root := range roots.OperationTypes {
			switch root.Operation {
			case ast.Query:
				s.Query = root.Type
			case ast.Mutation:
				s.Mutation = root.Type
			}
		}
	}
	if missing := s.undefined(); missing != nil {
		return nil, fmt.Errorf("it does not define %s; it may be cut short, be one of several files, or lack a line such as `scalar %s`",
			tool.Abridge(strings.Join(missing, ", "), 200), missing[0])
	}
	return s, nil
}

func syntaxError(err error) error {
	fault, ok := errors.AsType[*gqlerror.Error](err)
	if !ok || len(fault.Locations) == 0 {
		return err
	}
	advice := "it must be SDL, or the JSON result of introspection"
	switch {
	case strings.Contains(fault.Message, "<EOF>"), strings.Contains(fault.Message, "Unterminated"):
		advice = "it may be cut short"
	case strings.Contains(fault.Message, "<Invalid>"):
		advice = "it has a stray character, or is cut short inside a string"
	}
	return fmt.Errorf("line %d: %s; %s", fault.Locations[0].Line, tool.Abridge(strings.TrimSuffix(fault.Message, "."), 200), advice)
}

// extend adds a definition, or an extension of one.
func (s *schema) extend(part *ast.Definition) {
	d := s.Types[part.Name]
	if d == nil {
		d = &definition{Name: part.Name, Kind: part.Kind, Description: part.Description}
		s.Types[part.Name] = d
	}
	d.OneOf = d.OneOf || part.Directives.ForName("oneOf") != nil
	d.Interfaces, d.Members = append(d.Interfaces, part.Interfaces...), append(d.Members, part.Types...)
	for _, value := range part.EnumValues {
		d.Values = append(d.Values, value.Name)
	}
	for _, from := range part.Fields {
		f := newField(from.Name, from.Description, from.Type, from.DefaultValue, from.Directives)
		for _, arg := range from.Arguments {
			f.Args = append(f.Args, newField(arg.Name, arg.Description, arg.Type, arg.DefaultValue, arg.Directives))
		}
		d.Fields = append(d.Fields, f)
	}
}

func newField(name, description string, t *ast.Type, byDefault *ast.Value, directives ast.DirectiveList) *field {
	f := &field{Name: name, Description: description, Type: typeRef(t.String()), Default: literal(byDefault)}
	if deprecated := directives.ForName("deprecated"); deprecated != nil {
		f.Deprecated = noReason
		if reason := deprecated.Arguments.ForName("reason"); reason != nil {
			f.Deprecated = cmp.Or(reason.Value.Raw, noReason)
		}
	}
	return f
}

// undefined returns the types that are used but not defined.
func (s *schema) undefined() []string {
	used := map[string]bool{}
	for _, d := range s.Types {
		for _, member := range d.Members {
			used[member] = true
		}
		for _, f := range d.Fields {
			used[f.Type.name()] = true
			for _, arg := range f.Args {
				used[arg.Type.name()] = true
			}
		}
	}
	maps.DeleteFunc(used, func(name string, _ bool) bool { return s.Types[name] != nil || strings.HasPrefix(name, "__") })
	return slices.Sorted(maps.Keys(used))
}

// literal turns a constant into JSON.
func literal(value *ast.Value) rawjson.Value {
	if value == nil {
		return nil
	}
	switch value.Kind {
	case ast.IntValue, ast.FloatValue, ast.BooleanValue, ast.NullValue:
		return rawjson.Value(value.Raw)
	case ast.ListValue:
		var elements []rawjson.Value
		for _, child := range value.Children {
			elements = append(elements, literal(child.Value))
		}
		return rawjson.Array(elements...)
	case ast.ObjectValue:
		var members rawjson.Object
		for _, child := range value.Children {
			members = append(members, rawjson.Member{Name: child.Name, Value: literal(child.Value)})
		}
		return members.Value()
	}
	return rawjson.String(value.Raw)
}
