package openapi

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"mime/multipart"
	"net/http"
	"net/textproto"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/toolwell/toolwell/internal/rawjson"
)

// encode returns the content of a request body, and its media type.
func (d *document) encode(b *body, value rawjson.Value) (content []byte, mediaType string, err error) {
	if (b.Kind == asForm || b.Kind == asMultipart) && value.Kind() != '{' {
		return nil, "", errors.New("body must be an object, with the fields of the form")
	}
	switch b.Kind {
	case asJSON:
		content = value
	case asForm:
		// Unlike a query, a form has even the commas of its lists encoded; strict servers insist.
		content = []byte(strings.ReplaceAll(strings.Join(formFields(b.Fields, value), "&"), ",", "%2C"))
	case asMultipart:
		return d.multipart(b, value)
	case asLines:
		for _, line := range oneOrMany(value) {
			content = append(append(content, rawjson.Compact(line)...), '\n')
		}
	case asText:
		content = []byte(scalar(value))
	case asBytes:
		content, err = decodeBytes(bodyArgument, value)
	}
	return content, concreteMediaType(b.MediaType, content), err
}

// concreteMediaType returns mediaType, or a type detected from the content if mediaType is empty or a wildcard.
func concreteMediaType(mediaType string, content []byte) string {
	if mediaType == "" || isWildcard(mediaType) {
		return http.DetectContentType(content)
	}
	return mediaType
}

// decodeBytes takes either alphabet of base64, with or without padding.
func decodeBytes(argument string, value rawjson.Value) ([]byte, error) {
	text := strings.NewReplacer("-", "+", "_", "/").Replace(strings.TrimRight(rawjson.Text(value), "=\r\n"))
	data, err := base64.RawStdEncoding.DecodeString(text)
	if err != nil || value.Kind() != '"' {
		return nil, fmt.Errorf("%s must be bytes, as a string in base64", argument)
	}
	return data, nil
}

// formFields encodes the members of an object as the fields of a URL-encoded form.
func formFields(fields map[string]field, value rawjson.Value) (spelled []string) {
	for _, member := range nonNullMembers(value) {
		f := fields[member.Name]
		if f.Style != "" {
			spelled = append(spelled, f.query(member.Name, member.Value)...)
			continue
		}
		for _, item := range f.items(member.Value) {
			spelled = append(spelled, escape(member.Name)+"="+escape(f.content(item)))
		}
	}
	return spelled
}

// items returns the values to send for a field without a style: one for each element of a list, unless the field is
// JSON.
func (f field) items(value rawjson.Value) []rawjson.Value {
	if kindOf(f.MediaType) == asJSON {
		return []rawjson.Value{value}
	}
	return oneOrMany(value)
}

func (f field) content(item rawjson.Value) string {
	if kindOf(f.MediaType) == asJSON {
		return string(rawjson.Compact(item))
	}
	return scalar(item)
}

// part is one part of a multipart body. It is a file if it has a filename.
type part struct {
	name, filename, mediaType string
	content                   []byte
}

func (d *document) multipart(b *body, value rawjson.Value) (content []byte, mediaType string, err error) {
	var buffer bytes.Buffer
	writer := multipart.NewWriter(&buffer)
	files := d.fileFields(rawjson.Members(b.Schema))
	for _, member := range nonNullMembers(value) {
		parts, err := b.Fields[member.Name].parts(member, files[member.Name])
		if err != nil {
			return nil, "", err
		}
		for _, p := range parts {
			if !httpguts.ValidHeaderFieldValue(p.name + p.filename + p.mediaType) {
				return nil, "", fmt.Errorf("the name, filename and mimeType of the body's field %.100q cannot hold a control character", p.name)
			}
			// Writing to a buffer does not fail.
			w, _ := writer.CreatePart(p.header())
			_, _ = w.Write(p.content)
		}
	}
	_ = writer.Close()
	mediaType = essence(b.MediaType)
	if isWildcard(mediaType) {
		mediaType = mediaMultipart
	}
	return buffer.Bytes(), mediaType + "; boundary=" + writer.Boundary(), nil
}

func (p part) header() textproto.MIMEHeader {
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace
	disposition := `form-data; name="` + quote(p.name) + `"`
	if p.filename != "" {
		disposition += `; filename="` + quote(p.filename) + `"`
	}
	header := textproto.MIMEHeader{"Content-Disposition": {disposition}}
	if p.mediaType != "" {
		header.Set("Content-Type", p.mediaType)
	}
	return header
}

func (f field) parts(member rawjson.Member, isFile bool) (parts []part, err error) {
	switch {
	case isFile:
		for _, item := range oneOrMany(member.Value) {
			file := rawjson.Members(item)
			if file != nil {
				item = file.Get("data")
			}
			content, err := decodeBytes(bodyArgument+"."+member.Name, item)
			if err != nil {
				return nil, err
			}
			mediaType := concreteMediaType(cmp.Or(file.Text("mimeType"), f.MediaType), content)
			parts = append(parts, part{member.Name, cmp.Or(file.Text("filename"), member.Name), mediaType, content})
		}
	case f.Style != "":
		for _, p := range f.pairs(member.Name, member.Value, verbatim) {
			parts = append(parts, part{name: p.name, content: []byte(p.value)})
		}
	default:
		for _, item := range f.items(member.Value) {
			p := part{name: member.Name, content: []byte(f.content(item))}
			if !isWildcard(f.MediaType) {
				p.mediaType = f.MediaType
			}
			if kind := item.Kind(); kind == '{' || kind == '[' {
				p.mediaType = cmp.Or(p.mediaType, mediaJSON)
			}
			parts = append(parts, p)
		}
	}
	return parts, nil
}

// fileFields returns the names of the properties of a body that hold a file, or a list of them.
func (d *document) fileFields(schema rawjson.Object) map[string]bool {
	files := map[string]bool{}
	for _, form := range d.variants(schema, map[string]bool{}) {
		for _, property := range form.Object("properties") {
			for _, value := range d.variants(rawjson.Members(property.Value), map[string]bool{}) {
				for _, item := range d.variants(value.Object("items"), map[string]bool{}) {
					files[property.Name] = files[property.Name] || isBinary(value) || isBinary(item)
				}
			}
		}
	}
	return files
}

// variants returns a schema and, recursively, those that it reaches through $ref, anyOf and allOf.
func (d *document) variants(schema rawjson.Object, seen map[string]bool) []rawjson.Object {
	forms := []rawjson.Object{schema}
	if name := referenced(schema); name != "" && !seen[name] {
		seen[name] = true
		forms = append(forms, d.variants(d.view(name, sending).schema, seen)...)
	}
	for _, other := range append(rawjson.Elements(schema.Get("anyOf")), rawjson.Elements(schema.Get("allOf"))...) {
		forms = append(forms, d.variants(rawjson.Members(other), seen)...)
	}
	return forms
}
