package openapi

import (
	"slices"
	"strings"
)

const (
	mediaJSON      = "application/json"
	mediaForm      = "application/x-www-form-urlencoded"
	mediaMultipart = "multipart/form-data"
	mediaBytes     = "application/octet-stream"
)

// bodyKind is how a body is encoded.
type bodyKind string

const (
	asJSON      bodyKind = "json"
	asForm      bodyKind = "form"
	asMultipart bodyKind = "multipart"
	asLines     bodyKind = "lines" // one JSON value on each line
	asText      bodyKind = "text"
	asBytes     bodyKind = "bytes"
)

// kindPreference puts first the kinds that an agent handles best.
var kindPreference = []bodyKind{asJSON, asForm, asMultipart, asLines, asText, asBytes}

// essence returns a media type without its parameters.
func essence(mediaType string) string {
	name, _, _ := strings.Cut(mediaType, ";")
	return strings.ToLower(strings.TrimSpace(name))
}

func kindOf(mediaType string) bodyKind {
	family, subtype, _ := strings.Cut(essence(mediaType), "/")
	syntax := strings.TrimPrefix(subtype[strings.LastIndexByte(subtype, '+')+1:], "x-")
	switch {
	case syntax == "json" || strings.HasPrefix(syntax, "amz-json"):
		return asJSON
	case syntax == "www-form-urlencoded":
		return asForm
	case family == "multipart":
		return asMultipart
	case slices.Contains([]string{"ndjson", "jsonl", "jsonlines"}, syntax):
		return asLines
	case family == "text" || slices.Contains([]string{"xml", "yaml", "javascript", "graphql", "sql", "csv", "toml", "jwt"}, syntax):
		return asText
	}
	return asBytes
}

func isWildcard(mediaType string) bool { return strings.Contains(essence(mediaType), "*") }

// preferred returns the index of the best of some media types: plain JSON, or the first of the best kind.
func preferred(mediaTypes []string) int {
	rank := func(mediaType string) int {
		if essence(mediaType) == mediaJSON {
			return -1
		}
		return slices.Index(kindPreference, kindOf(mediaType))
	}
	best := 0
	for i, mediaType := range mediaTypes {
		if rank(mediaType) < rank(mediaTypes[best]) {
			best = i
		}
	}
	return best
}
