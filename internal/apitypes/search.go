package apitypes

import (
	"github.com/toolwell/toolwell/internal/rawjson"
	"github.com/toolwell/toolwell/internal/tool"
)

// SearchQuery is a search for tools.
type SearchQuery struct {
	// Query holds words that say what the tool does.
	Query string `json:"query" query:"q"`
	// Prefix limits the search to one integration.
	Prefix string `json:"prefix,omitempty" query:"integration"`
	Limit  int    `json:"limit,omitzero" query:"limit"`
	// Overhead, if set, returns the bytes that a face adds to the reply for each integration that has hits.
	Overhead func(integration string) int `json:"-"`
}

// SearchResult holds the tools that match a search, best first.
type SearchResult struct {
	Total int   `json:"total"`
	Items []Hit `json:"items"`
	// Notes name the integrations that could not be searched, and any trouble with embeddings.
	Notes []string `json:"notes,omitempty"`
}

// Hit is a tool that a search found, without its schemas.
type Hit struct {
	Path        string `json:"path"`
	Integration string `json:"integration"`
	Tool        string `json:"tool"`
	Description string `json:"description"`
	Signature   string `json:"signature"`
}

// ToolDescription is a tool with its schemas.
type ToolDescription struct {
	Hit
	// Rewritten is the user's description, which listings show. Description is then the upstream's, if it has one.
	Rewritten    string        `json:"rewritten,omitempty"`
	InputSchema  rawjson.Value `json:"inputSchema"`
	OutputSchema rawjson.Value `json:"outputSchema,omitzero"`
	// ObservedSchema fits the results seen so far, if the tool declares no output schema.
	ObservedSchema rawjson.Value `json:"observedSchema,omitzero"`
	// Fields describes the fields that a caller may choose for the result.
	Fields      string        `json:"fields,omitempty"`
	Annotations rawjson.Value `json:"annotations,omitzero"`
	Abridged    *Abridged     `json:"abridged,omitzero"`
}

// Abridged names the saved output that holds the whole of a description that was too large.
type Abridged struct {
	tool.OutputRef
	Next string `json:"next"`
}
