package tool

import (
	"strings"
	"unicode/utf8"

	"github.com/toolwell/toolwell/internal/rawjson"
)

// Result is an MCP result, unchanged and parsed only one level deep.
type Result struct{ rawjson.Object }

// NewResult makes the result of a tool out of a text and any further content blocks.
func NewResult(text string, more ...rawjson.Value) Result {
	content := rawjson.Array(append([]rawjson.Value{TextBlock(text)}, more...)...)
	return Result{rawjson.Object{{Name: "content", Value: content}}}
}

// TextBlock makes a content block.
func TextBlock(text string) rawjson.Value {
	return rawjson.Object{{Name: "type", Value: rawjson.String("text")}, {Name: "text", Value: rawjson.String(text)}}.Value()
}

// AsError returns r marked as a failure if failed is true.
func (r Result) AsError(failed bool) Result {
	if !failed {
		return r
	}
	return Result{r.With("isError", rawjson.True)}
}

// IsError reports whether the tool says that it failed.
func (r Result) IsError() bool { return r.Bool("isError") }

// Size estimates how many bytes of the result a model reads.
func (r Result) Size() (size int) {
	for _, member := range r.Object { // clients show the content or the structured content, not both
		size = max(size, len(member.Value))
	}
	return size
}

// NeedsInput reports whether the request must be repeated with answers.
func (r Result) NeedsInput() bool { return r.Text("resultType") == "input_required" }

// metaHeaders is the key of _meta that holds the paging and rate-limit headers of an API's response.
const metaHeaders = "toolwell/headers"

// Headers returns the headers of an API's response, by lower-case name, or nil.
func (r Result) Headers() rawjson.Value { return r.Object.Object("_meta").Get(metaHeaders) }

// WithHeaders returns r with the headers of a response beside its value, if there are any.
func (r Result) WithHeaders(headers rawjson.Value) Result {
	if headers == nil {
		return r
	}
	return Result{r.With("_meta", r.Object.Object("_meta").With(metaHeaders, headers).Value())}
}

// ShowingHeaders returns r with its headers in a text block of their own too, since a client does not
// show _meta to its model.
func (r Result) ShowingHeaders() Result {
	headers := r.Headers()
	if headers == nil {
		return r
	}
	blocks := append(rawjson.Elements(r.Get("content")), TextBlock("response headers: "+string(headers)))
	return Result{r.With("content", rawjson.Array(blocks...))}
}

// Content is a tool's result, split by kind of content.
type Content struct {
	// Text is its text blocks, joined by line breaks.
	Text string
	// Media is every other block, of whatever type.
	Media      []rawjson.Value
	Structured rawjson.Value
}

// Content splits r by kind of content.
func (r Result) Content() Content {
	var content Content
	var texts []string
	for _, block := range rawjson.Elements(r.Get("content")) {
		if fields := rawjson.Members(block); fields.Text("type") == "text" {
			texts = append(texts, fields.Text("text"))
		} else {
			content.Media = append(content.Media, block)
		}
	}
	content.Text = strings.Join(texts, "\n")
	if structured := r.Get("structuredContent"); structured.Kind() != 'n' {
		content.Structured = structured
	}
	return content
}

// Value is what the result means as data: its structured content if it has one, else its text
// parsed as JSON, else its text.
func (c Content) Value() rawjson.Value {
	if c.Structured != nil {
		return c.Structured
	}
	if text := rawjson.Value(strings.TrimSpace(c.Text)); rawjson.Valid(text) {
		return text
	}
	return rawjson.String(c.Text)
}

// Plain is the result as a person reads it: its text, else its structured content.
func (c Content) Plain() string {
	if c.Text == "" {
		return string(c.Structured)
	}
	return c.Text
}

// Outcome is a result as the caller is to get it.
type Outcome struct {
	Result
	// Saved says that the result was too large, and that a notice replaces it.
	Saved bool
}

// OutputRef names a saved output and gives the length of its text.
type OutputRef struct {
	ID    string `json:"id"`
	Chars int    `json:"chars"`
}

// NewOutputRef returns the reference to a text saved under id.
func NewOutputRef(id, text string) OutputRef { return OutputRef{id, utf8.RuneCountInString(text)} }
