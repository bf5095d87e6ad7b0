package script

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/toolwell/toolwell/internal/payload/shape"
	"github.com/toolwell/toolwell/internal/rawjson"
	"github.com/toolwell/toolwell/internal/search"
	"github.com/toolwell/toolwell/internal/tool"
)

const (
	maxSteps = 20
	example  = `[{"id":"a","server":"NAME","tool":"NAME","arguments":{}}]`
)

// step is one call of a script.
type step struct {
	ID string `json:"id"`
	// Server may be left out if Tool is a path.
	Server          string        `json:"server"`
	Tool            string        `json:"tool"`
	Arguments       rawjson.Value `json:"arguments"`
	ContinueOnError bool          `json:"continueOnError"`
	Want            rawjson.Value `json:"want"`
	Where           string        `json:"where"`
	Limit           int           `json:"limit"`

	shape      *shape.Spec
	references []reference
}

var stepFields = []string{"id", "server", "tool", "arguments", "continueOnError", "want", "where", "limit"}

// DecisiveKeys implements [tool.Decisive].
func (*step) DecisiveKeys() []string { return []string{"server", "tool", "arguments"} }

func (s *step) toolName() string {
	if s.Server == "" {
		return s.Tool
	}
	return s.Server + "/" + s.Tool
}

// parse reads a list of steps, and refuses it for any fault that can be found without looking a tool up.
func parse(list rawjson.Value) ([]*step, error) {
	written := rawjson.Elements(list)
	if len(written) == 0 {
		return nil, tool.Errorf(tool.Invalid, "a script is a list of one or more steps, such as %s", example)
	}
	if len(written) > maxSteps {
		return nil, tool.Errorf(tool.Invalid, "a script has at most %d steps, and this has %d; split it, or use `toolwell execute`", maxSteps, len(written))
	}
	steps := make([]*step, len(written))
	var ids []string
	for i, text := range written {
		steps[i], ids = &step{}, append(ids, rawjson.Members(text).Text("id"))
	}
	return steps, checkEach(steps, func(i int, s *step) error { return s.read(written[i], ids[:i], ids[i:]) })
}

// read decodes and checks a step. earlier holds the ids of the steps before it, and rest its own id and the
// later ones.
func (s *step) read(text rawjson.Value, earlier, rest []string) (err error) {
	if text.Kind() != '{' {
		return tool.Errorf(tool.Invalid, "it must be an object, as in %s", example)
	}
	if err := tool.Decode(text, s); err != nil {
		return err
	}
	for _, field := range rawjson.Members(text) {
		if !slices.Contains(stepFields, field.Name) {
			nearest := search.Nearest(field.Name, slices.Values(stepFields), 1)
			return tool.Errorf(tool.Invalid, "%v", tool.NoSuch("field", field.Name, nearest, "a step has "+strings.Join(stepFields, ", ")))
		}
	}
	if s.Arguments == nil || s.Arguments.Kind() == 'n' {
		s.Arguments = rawjson.EmptyObject
	}
	switch {
	case strings.TrimSpace(s.ID) == "":
		return tool.Errorf(tool.Invalid, "it needs an id")
	case slices.Contains(earlier, s.ID):
		return tool.Errorf(tool.Invalid, "an earlier step has the same id; give each its own")
	case s.Tool == "":
		return tool.Errorf(tool.Invalid, "it needs a tool")
	case s.Arguments.Kind() != '{':
		return tool.Errorf(tool.Invalid, "its arguments must be a JSON object")
	}
	if s.shape, err = shape.Parse(s.Want, s.Where, s.Limit); err != nil {
		return tool.Errorf(tool.Invalid, "%v", err)
	}
	s.references, err = findReferences(s.Arguments)
	for _, ref := range s.references {
		switch {
		case slices.Contains(earlier, ref.step):
		case slices.Contains(rest, ref.step):
			return ref.fault("names a step that will not have run yet; only earlier steps can be referred to")
		default:
			return ref.fault("names no step; write ID#/json/pointer, with one of the earlier ids %.64q", earlier)
		}
	}
	return err
}

// checkEach reports the faults of all steps in one error, which has the code of the first fault.
func checkEach(steps []*step, check func(int, *step) error) error {
	var code tool.Code
	var faults []string
	for i, s := range steps {
		if err := check(i, s); err != nil {
			name := fmt.Sprint("step ", i+1)
			if s.ID != "" {
				name += fmt.Sprintf(" (%.64q)", s.ID)
			}
			code, faults = cmp.Or(code, tool.AsError(err).Code), append(faults, name+": "+err.Error())
		}
	}
	if faults == nil {
		return nil
	}
	return tool.Errorf(code, "%s\nNo step was run.", strings.Join(faults, "\n"))
}
