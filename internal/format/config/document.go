package config

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxBrackets limits how deep the parser can recurse, since a stack overflow would crash the program.
const maxBrackets = 100_000

// document is a file's text, and the notes on what is wrong with it.
type document struct {
	name  string
	text  []byte
	notes []note
}

type note struct {
	line    int
	message string
	fault   bool
}

// Decode returns a file's text without its byte-order mark.
func Decode(name string, data []byte) ([]byte, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(encoding.UTF8Validator), data)
	if err != nil {
		return nil, fmt.Errorf("%s:%d: the text is not UTF-8: save the file as UTF-8", name, 1+bytes.Count(text, []byte("\n")))
	}
	return text, nil
}

// Standardize returns a file as plain JSON, without comments and trailing commas.
func Standardize(name string, data []byte) ([]byte, error) {
	root, err := parseDocument(name, data)
	if err != nil {
		return nil, err
	}
	value := hujson.Value{Value: root.value}.Clone()
	value.Standardize()
	return value.Pack(), nil
}

// parseDocument returns the top-level value of a file.
func parseDocument(name string, data []byte) (node, error) {
	text, err := Decode(name, data)
	if err != nil {
		return node{}, err
	}
	doc := &document{name: name, text: text}
	if bytes.Count(text, []byte("["))+bytes.Count(text, []byte("{")) > maxBrackets {
		return node{}, fmt.Errorf("%s: the file has over %d objects and lists: check that it is the config file", name, maxBrackets)
	}
	// The parser needs a line break after a final comment.
	root, err := hujson.Parse(append(text, '\n'))
	switch {
	case err == nil:
		return node{doc: doc, value: root.Value, offset: root.StartOffset}, nil
	case root.StartOffset > len(text):
		return node{}, fmt.Errorf("%s: the file is empty: write %s", name, example)
	}
	return node{}, doc.syntaxError(err)
}

// syntaxError rewords the parser's error, which gives its position only as text, and would quote a bad value
// in full even if the value is a credential.
func (d *document) syntaxError(err error) error {
	if errors.Is(err, io.ErrUnexpectedEOF) {
		last := d.lineAt(len(bytes.TrimRight(d.text, " \t\r\n")))
		return fmt.Errorf("%s:%d: the file ends too early: close every quote, bracket and comment", d.name, last)
	}
	var line, column int
	_, _ = fmt.Sscanf(err.Error(), "hujson: line %d, column %d", &line, &column)
	cause := cmp.Or(errors.Unwrap(err), err).Error()
	switch {
	case strings.HasPrefix(cause, `invalid literal: "`):
		cause = `invalid string: close it on the same line, and write a backslash as \\ and a tab as \t`
	case strings.HasPrefix(cause, "invalid literal"):
		cause = "invalid value: put text in double quotes"
	default:
		cause += ": check the commas, brackets and straight double quotes there"
	}
	return fmt.Errorf("%s:%d: not valid JSON at column %d: %s", d.name, line, column, cause)
}

func (d *document) lineAt(offset int) int { return 1 + bytes.Count(d.text[:offset], []byte("\n")) }

// report returns the notes in the file's order: as warnings, or as one error if any is a fault.
func (d *document) report() ([]string, error) {
	slices.SortStableFunc(d.notes, func(a, b note) int { return a.line - b.line })
	failed := slices.ContainsFunc(d.notes, func(n note) bool { return n.fault })
	var lines []string
	for _, n := range d.notes {
		if failed && !n.fault {
			n.message = "warning: " + n.message
		}
		lines = append(lines, fmt.Sprintf("%s:%d: %s", d.name, n.line, n.message))
	}
	if failed {
		return nil, errors.New(strings.Join(lines, "\n"))
	}
	return lines, nil
}
