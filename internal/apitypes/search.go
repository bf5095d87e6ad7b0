package apitypes

import (
	"github.com/toolwell/toolwell/internal/rawjson"
	"github.com/toolwell/toolwell/internal/tool"
)

// SearchQuery is a search for tools.
type SearchQuery struct {
	Query string `json:"query" query:"q"`
	// Prefix names the one integration to search.
	Prefix string `json:"prefix,omitempty" query:"integration"`
	Limit  int    `json:"limit,omitzero" query:"limit"`
	// Overhead, if set, gives the bytes that a face adds to the reply for an integration that has hits.
	Overhead func(integration string) int `json:"-"`
}

// SearchResult is the answer to a [SearchQuery].
type SearchResult struct {
	Total int   `json:"total"`
	Items []Hit `json:"items"`
	// Notes name the integrations that could not be searched, and any trouble with embeddings.
	Notes []string `json:"notes,omitempty"`
}

// Hit is a tool in brief.
type Hit struct {
	Path        string `json:"path"`
	Integration string `json:"integration"`
	Tool        string `json:"tool"`
	Description string `json:"description"`
	Signature   string `json:"signature"`
}

// ToolDescription is a tool in full.
type ToolDescription struct {
	Hit
	// Rewritten is the user's text, which listings show. Here the description is the upstream's, if it has one.
	Rewritten    string        `json:"rewritten,omitempty"`
	InputSchema  rawjson.Value `json:"inputSchema"`
	OutputSchema rawjson.Value `json:"outputSchema,omitzero"`
	// ObservedSchema fits the results seen so far, if the tool does not declare what they hold.
	ObservedSchema rawjson.Value `json:"observedSchema,omitzero"`
	// Fields describes those that a caller may choose for the result.
	Fields      string        `json:"fields,omitempty"`
	Annotations rawjson.Value `json:"annotations,omitzero"`
	Abridged    *Abridged     `json:"abridged,omitzero"`
}

// Abridged names the saved output that holds all of a [ToolDescription] that was too large.
type Abridged struct {
	tool.OutputRef
	Next string `json:"next"`
}
