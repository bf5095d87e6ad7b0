package gateway

import (
	"cmp"
	"context"
	"strings"

	"github.com/toolwell/toolwell/internal/payload/shape"
	"github.com/toolwell/toolwell/internal/rawjson"
	"github.com/toolwell/toolwell/internal/tool"
)

// builtin is a tool of the integration "output". None of them is listed.
type builtin struct {
	name, description string
	// parameters and required are those beside "id", as parts of a schema.
	parameters, required string
	run                  func(outputCall) (rawjson.Value, error)
}

// outputCall is a call of a builtin, with the output that it names.
type outputCall struct {
	ID            string        `json:"id"`
	Offset        int           `json:"offset"`
	Length        int           `json:"length"`
	All           bool          `json:"all"`
	Query         string        `json:"query"`
	CaseSensitive bool          `json:"caseSensitive"`
	MaxMatches    int           `json:"maxMatches"`
	ContextChars  int           `json:"contextChars"`
	Want          rawjson.Value `json:"want"`
	Where         string        `json:"where"`
	Limit         int           `json:"limit"`

	content tool.Content
	fits    func(rawjson.Value) bool
	shape   func(*shape.Spec) rawjson.Value
}

func builtins() []*builtin {
	return []*builtin{
		{
			name: "read", description: "Read a page of a saved output's text. Offsets count characters.",
			parameters: `,"offset":{"type":"integer"},"length":{"type":"integer"},"all":{"type":"boolean"}`,
			run:        readOutput,
		},
		{
			name: "find", description: "Find a literal text in a saved output.",
			parameters: `,"query":{"type":"string"},"caseSensitive":{"type":"boolean"},"maxMatches":{"type":"integer"},"contextChars":{"type":"integer"}`,
			required:   `,"query"`,
			run:        findInOutput,
		},
		{
			name: "shape", description: `Cut a saved output down. want is the shape to keep, such as {"items":[{"id":"integer","title":"string"}]}; ` +
				"where keeps the list items relevant to some words; limit caps their number.",
			parameters: `,"want":{},"where":{"type":"string"},"limit":{"type":"integer"}`,
			run:        shapeOutput,
		},
		{
			name: "get", description: "Get the whole value of a saved output, to filter it in a snippet.",
			run: func(c outputCall) (rawjson.Value, error) { return c.content.Value(), nil },
		},
	}
}

func (b *builtin) path() string { return tool.OutputIntegration + "_" + b.name }

func (b *builtin) tool() *tool.Tool {
	return new(tool.Parse(rawjson.Object{
		{Name: "name", Value: rawjson.String(b.name)},
		{Name: "description", Value: rawjson.String(b.description)},
		{Name: "inputSchema", Value: rawjson.Value(`{"type":"object","properties":{"id":{"type":"string"}` + b.parameters + `},"required":["id"` + b.required + `]}`)},
		{Name: "annotations", Value: rawjson.Value(`{"readOnlyHint":true}`)},
	}.Value()))
}

func findBuiltin(caller *tool.Caller, ref string) *builtin {
	if caller.Only != "" || !strings.HasPrefix(ref, tool.OutputIntegration) {
		return nil
	}
	for _, b := range builtins() {
		if ref == b.path() || ref == tool.OutputIntegration+"/"+b.name {
			return b
		}
	}
	return nil
}

func (g *Gateway) callBuiltin(ctx context.Context, caller *tool.Caller, b *builtin, call *Call) (tool.Result, error) {
	var c outputCall
	err := tool.Decode(call.Params.Get("arguments"), &c)
	if err == nil && c.ID == "" {
		err = tool.Errorf(tool.Invalid, "%s needs the id of a saved output", b.path())
	}
	if err == nil {
		c.content, err = g.load(ctx, caller, c.ID)
	}
	if err != nil {
		return tool.Result{}, err
	}
	// What a snippet gets is not limited, but it is likely to be returned.
	c.fits = func(reply rawjson.Value) bool { return call.Whole && (c.All || c.Length > 0) || g.Fits(caller, reply) }
	c.shape = func(spec *shape.Spec) rawjson.Value {
		return g.shaped(ctx, caller, Call{Shape: spec, Whole: call.Whole}, c.content, tool.NewOutputRef(c.ID, c.content.Plain()), nil)
	}
	reply, err := b.run(c)
	if err != nil {
		return tool.Result{}, tool.Errorf(tool.Invalid, "%v", err)
	}
	call.Whole = call.Whole || b.name != "get" // the others keep to the limit themselves
	return tool.NewResult(string(reply)), nil
}

// readOutput shortens a page until it fits; its nextOffset says where it ended.
func readOutput(c outputCall) (rawjson.Value, error) {
	text, length := c.content.Plain(), c.Length
	if c.All {
		length = -1
	}
	for {
		page, err := shape.Read(c.ID, text, c.Offset, length)
		if err != nil {
			return nil, err
		}
		reply := rawjson.Marshal(page)
		if length = (page.NextOffset - page.Offset) * 3 / 4; c.fits(reply) || length < 1 {
			return reply, nil
		}
	}
}

// findInOutput drops matches until the reply fits.
func findInOutput(c outputCall) (rawjson.Value, error) {
	found, err := shape.Find(c.ID, c.content.Plain(), c.Query,
		shape.FindOptions{CaseSensitive: c.CaseSensitive, MaxMatches: c.MaxMatches, ContextChars: c.ContextChars})
	for len(found.Matches) > 1 && !c.fits(rawjson.Marshal(found)) {
		found.Matches, found.Truncated = found.Matches[:len(found.Matches)-1], true
	}
	return rawjson.Marshal(found), err
}

func shapeOutput(c outputCall) (rawjson.Value, error) {
	spec, err := shape.Parse(c.Want, c.Where, c.Limit)
	if spec == nil {
		return nil, cmp.Or(err, error(tool.Errorf(tool.Invalid, "give at least one of want, where and limit")))
	}
	return c.shape(spec), nil
}
