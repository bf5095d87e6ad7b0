package openapi

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/toolwell/toolwell/internal/rawjson"
)

// pair is a name and its value, both escaped.
type pair struct{ name, value string }

type escaper func(string) string

func verbatim(text string) string { return text }

// escape percent-encodes all but the unreserved characters of RFC 3986.
func escape(text string) string { return escapeExcept(text, "") }

// escapeReserved is for allowReserved. It still encodes what would end the value, or change it.
func escapeReserved(text string) string { return escapeExcept(text, "%:/?@!$'()*,;=") }

// escapeExcept is like escape, but leaves the characters in kept. A kept percent sign must start a valid escape.
func escapeExcept(text, kept string) string {
	const hex = "0123456789ABCDEF"
	var escaped strings.Builder
	for i := range len(text) {
		c := text[i]
		keep := 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || strings.IndexByte("-._~", c) >= 0 || strings.IndexByte(kept, c) >= 0
		if keep && c == '%' {
			keep = i+2 < len(text) && strings.Trim(strings.ToUpper(text[i+1:i+3]), hex) == ""
		}
		if keep {
			escaped.WriteByte(c)
		} else {
			escaped.Write([]byte{'%', hex[c>>4], hex[c&15]})
		}
	}
	return escaped.String()
}

// pairs serializes a value as the names and values of its style. Values nested deeper than the style allows are written
// as JSON.
func (f format) pairs(name string, value rawjson.Value, escape escaper) (pairs []pair) {
	if f.Style == "deepObject" {
		return deepPairs(name, value, escape)
	}
	var items []string
	switch value.Kind() {
	case '{':
		for _, member := range nonNullMembers(value) {
			pairs = append(pairs, pair{escape(member.Name), escape(scalar(member.Value))})
			items = append(items, escape(member.Name), escape(scalar(member.Value)))
		}
	default:
		for _, element := range oneOrMany(value) {
			pairs = append(pairs, pair{escape(name), escape(scalar(element))})
			items = append(items, escape(scalar(element)))
		}
	}
	if f.Explode || len(items) == 0 {
		return pairs
	}
	delimiter := map[string]string{"spaceDelimited": " ", "pipeDelimited": "|", "tabDelimited": "\t"}[f.Style]
	return []pair{{escape(name), strings.Join(items, cmp.Or(escape(delimiter), ","))}}
}

// deepPairs serializes nested objects and lists as a[b][0][c], which is how servers read deepObject.
func deepPairs(name string, value rawjson.Value, escape escaper) (pairs []pair) {
	switch value.Kind() {
	case '{':
		for _, member := range nonNullMembers(value) {
			pairs = append(pairs, deepPairs(name+"["+member.Name+"]", member.Value, escape)...)
		}
	case '[':
		for i, element := range rawjson.Elements(value) {
			pairs = append(pairs, deepPairs(name+"["+strconv.Itoa(i)+"]", element, escape)...)
		}
	default:
		pairs = []pair{{escape(name), escape(scalar(value))}}
	}
	return pairs
}

// text serializes a value for a path or a header.
func (f format) text(name string, value rawjson.Value, escape escaper) string {
	var items []string
	for _, p := range f.pairs(name, value, escape) {
		switch {
		case f.Style == "matrix" && p.value == "":
			items = append(items, p.name)
		case f.Style == "matrix" || f.Explode && value.Kind() == '{':
			items = append(items, p.name+"="+p.value)
		default:
			items = append(items, p.value)
		}
	}
	prefix := map[string]string{"label": ".", "matrix": ";"}[f.Style]
	return prefix + strings.Join(items, cmp.Or(prefix, ","))
}

// nonNullMembers returns the members of an object that are not null.
func nonNullMembers(value rawjson.Value) (members rawjson.Object) {
	for _, member := range rawjson.Members(value) {
		if member.Value.Kind() != 'n' {
			members = append(members, member)
		}
	}
	return members
}

// joinPairs returns each pair as name=value.
func joinPairs(pairs []pair) []string {
	spelled := make([]string, len(pairs))
	for i, p := range pairs {
		spelled[i] = p.name + "=" + p.value
	}
	return spelled
}

// query serializes a value for a query or a form.
func (f format) query(name string, value rawjson.Value) []string {
	if !f.AllowReserved {
		return joinPairs(f.pairs(name, value, escape))
	}
	pairs := f.pairs(name, value, escapeReserved)
	for i := range pairs {
		pairs[i].name = strings.ReplaceAll(pairs[i].name, "=", "%3D")
	}
	return joinPairs(pairs)
}
