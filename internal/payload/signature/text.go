package signature

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/toolwell/toolwell/internal/rawjson"
)

// literal returns the shape of exactly one JSON value.
func literal(value rawjson.Value) *shape {
	switch {
	case len(value) > MaxBytes:
		return atom(ellipsis)
	case value.Kind() == '"':
		return atom(quote(rawjson.Text(value)))
	}
	return atom(printable(string(rawjson.Compact(value))))
}

func propertyName(name string) string {
	if isIdentifier(name) {
		return name
	}
	return quote(name)
}

func isIdentifier(name string) bool {
	for i, r := range name {
		if !unicode.IsLetter(r) && r != '_' && r != '$' && (i == 0 || !unicode.IsDigit(r)) {
			return false
		}
	}
	return name != ""
}

func quote(text string) string { return printable(string(rawjson.String(text))) }

// printable escapes characters that would break the line or be invisible. JSON leaves many of them unescaped:
// line separators, C1 controls, bidirectional controls.
func printable(text string) string {
	var escaped strings.Builder
	for _, r := range text {
		if unicode.IsPrint(r) {
			escaped.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&escaped, `\u%04x`, unit)
		}
	}
	return escaped.String()
}

// cut shortens a text that is longer than size.
func cut(text string, size int) string {
	return strings.ToValidUTF8(text[:size-len(ellipsis)], "") + ellipsis
}
