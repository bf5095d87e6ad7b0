package graphql

import (
	"fmt"
	"slices"
	"strings"

	"github.com/vektah/gqlparser/v2/ast"

	"github.com/toolwell/toolwell/internal/tool"
)

const (
	// maxOtherTypesLength bounds the text for all types other than the result's, and maxResultTypeLength that one's.
	maxOtherTypesLength = 3000
	maxResultTypeLength = 8000
	maxMembers          = 24
	maxOptional         = 3
)

// describeFields lists what can be selected: the default selection, then a line for each of the nearest types.
func (op *operation) describeFields() string {
	s, chosen := op.schema, op.defaultSelection()
	lines := []string{"default: " + chosen.String()}
	room := maxOtherTypesLength
	queue := []*definition{s.typeOf(op.field)}
	visit := func(d *definition) {
		if !d.isLeaf() && !slices.Contains(queue, d) {
			queue = append(queue, d)
		}
	}
	for level := chosen; len(level) > 0; {
		var next selection
		for _, p := range level {
			if p.on != "" {
				visit(s.Types[p.on])
			} else if p.parts != nil {
				visit(s.typeOf(p.field))
			}
			next = append(next, p.parts...)
		}
		level = next
	}
	for _, f := range queue[0].Fields {
		visit(s.typeOf(f))
	}

	complete := true
	for i, d := range queue {
		line := tool.Abridge(s.outline(d, true), maxResultTypeLength)
		if i > 0 && len(line) > room {
			line = s.outline(d, false)
		}
		if i > 0 && len(line) > room {
			complete = false
			continue
		}
		lines, room = append(lines, line), room-len(line)
	}
	if !complete {
		lines = append(lines, "For the fields of another type, select one that it lacks: the error lists them.")
	}
	return strings.Join(lines, "\n")
}

// outline writes a type on one line. Only a field that needs subfields shows its type.
func (s *schema) outline(d *definition, withArguments bool) string {
	var fields []string
	for _, f := range d.Fields {
		if f.Deprecated != "" {
			continue
		}
		text := f.Name
		if withArguments {
			text += outlineArguments(f.Args)
		}
		if !s.typeOf(f).isLeaf() {
			text += ": " + strings.ReplaceAll(string(f.Type), "!", "")
		}
		fields = append(fields, text)
	}
	line := d.Name
	if d.Kind != ast.Union {
		line += " { " + strings.Join(fields, ", ") + " }"
	}
	if len(d.Members) > 0 {
		line += " = " + strings.Join(d.Members[:min(len(d.Members), maxMembers)], " | ")
	}
	if more := len(d.Members) - maxMembers; more > 0 {
		line += fmt.Sprintf(" | … %d more", more)
	}
	return line
}

// outlineArguments lists the required arguments with their types, and a few optional ones by name. If there is "first",
// the other paging arguments are left out.
func outlineArguments(args []*field) string {
	var required, optional []string
	paged := findField(args, "first") != nil
	for _, arg := range args {
		switch {
		case arg.required():
			required = append(required, arg.Name+": "+string(arg.Type))
		case arg.Name == "first":
			optional = slices.Insert(optional, 0, arg.Name)
		case arg.Deprecated == "" && (!paged || !slices.Contains([]string{"last", "after", "before"}, arg.Name)):
			optional = append(optional, arg.Name)
		}
	}
	if len(optional) > maxOptional+1 {
		optional = append(optional[:maxOptional], "…")
	}
	return parenthesized(append(required, optional...))
}
