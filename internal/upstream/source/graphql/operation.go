package graphql

import (
	"slices"
	"strings"
	"sync"

	"github.com/vektah/gqlparser/v2/ast"

	"github.com/toolwell/toolwell/internal/rawjson"
	"github.com/toolwell/toolwell/internal/tool"
)

// pageSize is the default for a connection's "first" argument, which many servers require.
var pageSize = rawjson.Value("20")

// operation is a field of the query or the mutation type.
type operation struct {
	*field
	tool   string
	kind   ast.Operation
	schema *schema
	// validatorSchema is built on first use, since only a caller's own selection is validated.
	validatorSchema  func() *ast.Schema
	defaultSelection func() selection
}

// operations returns the root fields, each with a tool of the field's name. A mutation that shares its name with a
// query gets the suffix "_mutation".
func (s *schema) operations() []*operation {
	var all []*operation
	checkable, taken := sync.OnceValue(s.toAST), map[string]bool{}
	add := func(kind ast.Operation, root *definition) {
		if root == nil {
			return
		}
		for _, f := range root.Fields {
			op := &operation{field: f, tool: f.Name, kind: kind, schema: s, validatorSchema: checkable}
			op.defaultSelection = sync.OnceValue(op.choose)
			for taken[op.tool] || op.tool != f.Name && findField(root.Fields, op.tool) != nil {
				op.tool += "_mutation"
			}
			all, taken[op.tool] = append(all, op), true
		}
	}
	add(ast.Query, s.Types[s.Query])
	add(ast.Mutation, s.Types[s.Mutation])
	return all
}

func (op *operation) toolEntry() rawjson.Value {
	description := strings.TrimSpace(op.Description)
	result := op.schema.typeOf(op.field)
	if description == "" {
		description = "Returns " + string(op.Type) + "."
		if !result.isLeaf() {
			description = strings.TrimSpace(description + " " + result.Description)
		}
	}
	if op.Deprecated != "" {
		description += " Deprecated: " + strings.TrimSpace(op.Deprecated)
	}
	return rawjson.Object{}.With("name", rawjson.String(op.tool)).With("description", rawjson.String(description)).
		With("annotations", rawjson.Marshal(map[string]bool{"readOnlyHint": op.kind == ast.Query})).Value()
}

// selectName is the argument that takes the caller's selection, or "" if the result has no fields.
func (op *operation) selectName() string {
	if op.schema.typeOf(op.field).isLeaf() {
		return ""
	}
	name := "select"
	for findField(op.Args, name) != nil {
		name = "_" + name
	}
	return name
}

// needsPageSize reports whether the operation returns a connection whose "first" is optional and has no default.
func (op *operation) needsPageSize() bool {
	first := findField(op.Args, "first")
	return first != nil && first.Type == "Int" && first.Default == nil && op.schema.typeOf(op.field).isConnection()
}

// request returns the query and variables of a call. Argument values go only in the variables.
func (op *operation) request(arguments rawjson.Object) (query string, variables rawjson.Object, err error) {
	for _, given := range arguments {
		if findField(op.Args, given.Name) == nil && given.Name != op.selectName() {
			return "", nil, tool.Errorf(tool.Invalid, "%.100q is not an argument of %s", given.Name, op.Name)
		}
	}
	has := func(name string) bool { return arguments.Get(name) != nil && arguments.Get(name).Kind() != 'n' }
	if op.needsPageSize() && !slices.ContainsFunc([]string{"first", "last", "limit"}, has) {
		end := "first"
		if has("before") && findField(op.Args, "last") != nil {
			end = "last"
		}
		arguments = arguments.With(end, pageSize)
	}

	var declared, passed []string
	for _, arg := range op.Args {
		if value := arguments.Get(arg.Name); value != nil {
			variables = append(variables, rawjson.Member{Name: arg.Name, Value: value})
			declared, passed = append(declared, "$"+arg.Name+": "+string(arg.Type)), append(passed, arg.Name+": $"+arg.Name)
		} else if arg.required() {
			return "", nil, tool.Errorf(tool.Invalid, "%s is required", arg.Name)
		}
	}
	head := string(op.kind) + parenthesized(declared) + " { " + op.Name + parenthesized(passed)

	if name := op.selectName(); has(name) && arguments.Get(name).Kind() != '"' {
		return "", nil, tool.Errorf(tool.Invalid, "%s must be a string, such as %q", name, selectExample)
	}
	if own := strings.TrimSpace(arguments.Text(op.selectName())); own != "" {
		query, err = op.withSelection(head, own)
		return query, variables, err
	}
	return head + op.defaultSelection().braced() + " }", variables, nil
}

func parenthesized(parts []string) string {
	if len(parts) == 0 {
		return ""
	}
	return "(" + strings.Join(parts, ", ") + ")"
}
