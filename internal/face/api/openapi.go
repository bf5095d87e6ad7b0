package api

import (
	_ "embed"
	"reflect"
	"strings"

	"github.com/toolwell/toolwell/internal/rawjson"
	"github.com/toolwell/toolwell/internal/tool"
)

// The description is generated ahead of time, so that it can quote doc comments and costs nothing at start-up.
//
//go:generate go run ./gen
//go:embed openapi.json
var description []byte

func (*API) openAPI(exchange, none, none) (rawjson.Value, error) { return description, nil }

// Operation is a route, as the generator of the OpenAPI description needs it.
type Operation struct {
	Method, Path       string
	Name, Summary, Tag string
	// Role is the least role that opens the route. It is empty if the route takes no token.
	Role tool.Role
	// Only names the one kind of install that has the route, if not both do.
	Only string
	// Streams is the media type of a reply that is sent line by line.
	Streams string
	Types
}

// Types are those of a route's handler. Params and Body are struct{} if it takes none. Reply is nil if it
// only streams, and Line if it never does.
type Types struct{ Params, Body, Reply, Line reflect.Type }

// Operations returns every route but those made by [rawRoute].
func Operations() (all []Operation) {
	for _, r := range routes() {
		if r.types.Params == nil {
			continue
		}
		method, path, _ := strings.Cut(r.pattern, " ")
		operation := Operation{
			Method: method, Path: strings.ReplaceAll(path, "...}", "}"), Name: r.name, Summary: r.summary, Tag: r.tag,
			Only: string(r.only), Streams: r.streams, Types: r.types,
		}
		if r.role != anyone {
			operation.Role = r.role
		}
		all = append(all, operation)
	}
	return all
}
