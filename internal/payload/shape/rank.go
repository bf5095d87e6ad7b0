package shape

import (
	"iter"
	"math"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/toolwell/toolwell/internal/rawjson"
	"github.com/toolwell/toolwell/internal/search"
)

// maxDocBytes is the most that search reads of one text. A longer item is indexed in several parts.
const maxDocBytes = 8192

// rank returns the indexes of up to limit items whose values are most relevant to words, best first, and
// whether more items are relevant.
func rank(list items, words string, limit int) (indexes []int, more bool) {
	indexes = search.Literal(textsOf(list), words, min(limit, math.MaxInt-1)+1)
	return indexes[:min(len(indexes), limit)], len(indexes) > limit
}

// textsOf yields the text of each item, in parts, with the item's index.
func textsOf(list items) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		var d jsontext.Decoder
		var buffer []byte
		for i, item := range list {
			buffer = appendValues(buffer[:0], &d, item, 0)
			for text := strings.TrimSpace(string(buffer)); text != ""; {
				part := firstPart(text)
				if !yield(i, part) {
					return
				}
				text = text[len(part):]
			}
		}
	}
}

// firstPart returns the prefix of text that fits in one doc, ending between words if possible.
func firstPart(text string) string {
	if len(text) <= maxDocBytes {
		return text
	}
	if end := strings.LastIndexAny(text[:maxDocBytes], " \t\n,."); end > maxDocBytes/2 {
		return text[:end]
	}
	return text[:maxDocBytes]
}

// appendValues appends the strings, numbers and booleans in v, but not its keys.
func appendValues(text []byte, d *jsontext.Decoder, v rawjson.Value, depth int) []byte {
	readTokens(d, v)
	for {
		token, err := d.ReadToken()
		if err != nil {
			return text
		}
		if parent, read := d.StackIndex(d.StackDepth()); parent == '{' && read%2 == 1 {
			continue
		}
		switch token.Kind() {
		case '"', '0', 't', 'f':
			value := token.String()
			if embedded := embeddedJSON(value); embedded != nil && depth < maxSearchDepth {
				text = appendValues(text, new(jsontext.Decoder), embedded, depth+1)
			} else {
				text = append(append(text, value...), ' ')
			}
		}
	}
}
