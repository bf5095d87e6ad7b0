package agentconfig

import (
	"bytes"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/toolwell/toolwell/internal/rawjson"
)

// IsTOML reports whether a path has the extension .toml.
func IsTOML(path string) bool { return strings.EqualFold(filepath.Ext(path), ".toml") }

func fromTOML(path string, text []byte) ([]byte, error) {
	var document map[string]any
	err := toml.Unmarshal(text, &document)
	if fault, ok := errors.AsType[*toml.DecodeError](err); ok { // its own message may quote a credential
		line, column := fault.Position()
		return nil, fmt.Errorf("%s:%d: not valid TOML at column %d: check the quotes, brackets and repeated keys there", path, line, column)
	} else if err == nil {
		text, err = json.Marshal(document, json.Deterministic(true))
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return text, nil
}

// table writes an entry as Toolwell's table under a key.
func table(key string, entry rawjson.Object) []byte {
	var values map[string]any
	_ = rawjson.Unmarshal(entry.Value(), &values) // it is an object
	text := bytes.NewBufferString("[" + key + "." + ServerName + "]\n")
	_ = toml.NewEncoder(text).SetTablesInline(true).Encode(values) // values decoded from JSON always encode
	return text.Bytes()
}

// editTOML removes the lines of the named servers and of Toolwell, and appends Toolwell's new table. The
// caller must verify the result.
func editTOML(text []byte, key string, entry rawjson.Object, remove []string) (edited []byte) {
	parser := unstable.Parser{KeepComments: true}
	parser.Reset(text)
	var within []string
	from, dropping := 0, false
	upTo := func(end int) {
		if !dropping {
			edited = append(edited, text[from:end]...)
		}
		from = end
	}
	for parser.NextExpression() {
		expression := parser.Expression()
		start, path := expression.Raw.Offset, []string{}
		if expression.Kind != unstable.Comment {
			for parts := expression.Key(); parts.Next(); {
				start, path = parts.Node().Raw.Offset, append(path, string(parts.Node().Data))
			}
			if expression.Kind == unstable.KeyValue {
				path = slices.Concat(within, path)
			} else {
				within = path
			}
		}
		upTo(bytes.LastIndexByte(text[:start], '\n') + 1)
		dropping = len(path) > 1 && path[0] == key && (path[1] == ServerName || slices.Contains(remove, path[1]))
	}
	upTo(len(text))
	if edited = bytes.TrimRight(edited, "\n"); len(edited) > 0 {
		edited = append(edited, "\n\n"...)
	}
	return append(edited, table(key, entry)...)
}
