package main

import (
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/toolwell/toolwell/internal/apitypes"
	"github.com/toolwell/toolwell/internal/face/api"
	"github.com/toolwell/toolwell/internal/tool"
)

const about = "Toolwell is a gateway that serves MCP servers and APIs to agents as tools. Later releases add operations, " +
	"fields and enum values, and remove none. With a token that is not bound to one workspace, the header " + apitypes.HeaderWorkspace +
	" chooses one. MCP at /mcp, the OpenAI-compatible routes under /v1, the pages for browsers and POST /api/v1/stop are not described here."

const jsonMedia = "application/json"

// document is the part of an OpenAPI description that comes from the route table.
type document struct {
	// paths has each operation by path, then by method in lower case.
	paths   map[string]map[string]*operation
	schemas map[string]*schema
	failure *schema
}

type operation struct {
	ID          string                `json:"operationId"`
	Summary     string                `json:"summary"`
	Description string                `json:"description,omitempty"`
	Tags        []string              `json:"tags"`
	Security    []map[string][]string `json:"security"`
	Parameters  []parameter           `json:"parameters,omitempty"`
	Body        *payload              `json:"requestBody,omitzero"`
	Responses   map[string]*payload   `json:"responses"`
}

type parameter struct {
	Name        string  `json:"name"`
	In          string  `json:"in"`
	Required    bool    `json:"required,omitzero"`
	Description string  `json:"description,omitempty"`
	Schema      *schema `json:"schema"`
}

// payload is a request body or a response.
type payload struct {
	Ref         string           `json:"$ref,omitempty"`
	Description string           `json:"description,omitempty"`
	Required    bool             `json:"required,omitzero"`
	Content     map[string]media `json:"content,omitempty"`
}

type media struct {
	Schema *schema `json:"schema"`
}

func describe(root string, operations []api.Operation) (document, error) {
	s := &schemas{root: root, sources: map[string]source{}, named: map[string]*schema{}}
	doc := document{paths: map[string]map[string]*operation{}, schemas: s.named, failure: s.of(reflect.TypeFor[apitypes.Failure](), reply)}
	names := map[string]bool{}
	for _, route := range operations {
		if route.Name == "" || route.Summary == "" || names[route.Name] {
			s.fault("%s %s needs a summary, and a name of its own", route.Method, route.Path)
		}
		names[route.Name] = true
		if doc.paths[route.Path] == nil {
			doc.paths[route.Path] = map[string]*operation{}
		}
		doc.paths[route.Path][strings.ToLower(route.Method)] = s.operation(route)
	}
	return doc, s.faults
}

func (s *schemas) operation(route api.Operation) *operation {
	success := &payload{Description: "Success.", Content: map[string]media{}}
	o := &operation{
		ID: route.Name, Summary: route.Summary, Tags: []string{route.Tag}, Parameters: s.parameters(route),
		Responses: map[string]*payload{"200": success, "default": {Ref: "#/components/responses/Failure"}},
	}
	if route.Role != "" {
		o.Security = []map[string][]string{{"bearer": {string(route.Role)}}}
	}
	if route.Only != "" {
		o.Description = fmt.Sprintf("%s. Only %s has this operation.", route.Summary, route.Only)
	}
	if route.Body != reflect.TypeFor[struct{}]() {
		o.Body = &payload{Required: true, Content: map[string]media{jsonMedia: {s.of(route.Body, request)}}}
	}
	if route.Reply != nil {
		success.Content[jsonMedia] = media{s.of(route.Reply, reply)}
	}
	if (route.Line == nil) != (route.Streams == "") {
		s.fault("%s must name a media type exactly if it streams", route.Name)
	} else if route.Line != nil {
		kind, _, _ := strings.Cut(route.Streams, ";")
		success.Description = "Success. As " + kind + " the reply is sent line by line, and the schema is that of one line."
		success.Content[kind] = media{s.of(route.Line, reply)}
	}
	return o
}

var wildcard = regexp.MustCompile(`\{\w+\}`)

func (s *schemas) parameters(route api.Operation) (all []parameter) {
	var wildcards []string
	for _, field := range reflect.VisibleFields(route.Params) {
		p := parameter{Name: field.Tag.Get("query"), In: "query"}
		if name := field.Tag.Get("path"); name != "" {
			p, wildcards = parameter{Name: name, In: "path", Required: true}, append(wildcards, "{"+name+"}")
		}
		if p.Name == "" {
			continue
		}
		p.Schema = s.ofField(route.Params, field, request, "path", "query")
		p.Description, p.Schema.Description = p.Schema.Description, ""
		switch kind := strings.TrimPrefix(field.Type.String(), "*"); {
		case kind == "api.flag": // false would turn it on too
			p.Schema.Enum = []any{true}
		case kind == "api.numeral" || kind == "int":
			p.Schema.Type, p.Schema.Minimum = "integer", new(0.0)
		case kind != "bool" && kind != "[]string" && p.Schema.Type != "string":
			s.fault("%s cannot read the parameter %s, of type %s", route.Name, p.Name, kind)
		}
		all = append(all, p)
	}
	if !slices.Equal(wildcards, wildcard.FindAllString(route.Path, -1)) {
		s.fault("the path of %s is %s, but its handler reads %v", route.Name, route.Path, wildcards)
	}
	return all
}

func (d document) encode() ([]byte, error) {
	type object = map[string]any
	roles := fmt.Sprintf("Each operation names the least role that its token must have: %s, %s, %s or %s, in rising order.",
		tool.RoleCallOnly, tool.RoleMember, tool.RoleAdmin, tool.RoleOperator)
	encoded, err := json.Marshal(struct {
		OpenAPI    string   `json:"openapi"`
		Info       object   `json:"info"`
		Servers    []object `json:"servers"`
		Paths      any      `json:"paths"`
		Components object   `json:"components"`
	}{
		OpenAPI: "3.1.0",
		Info:    object{"title": "Toolwell", "version": "1", "description": about},
		Servers: []object{{"url": "/", "description": "The server that this description was fetched from."}},
		Paths:   d.paths,
		Components: object{
			"schemas":         d.schemas,
			"responses":       object{"Failure": payload{Description: "The request failed.", Content: map[string]media{jsonMedia: {d.failure}}}},
			"securitySchemes": object{"bearer": object{"type": "http", "scheme": "bearer", "description": roles}},
		},
	}, json.Deterministic(true), jsontext.WithIndent("  "))
	return append(encoded, '\n'), err
}
