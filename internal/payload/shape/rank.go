package shape

import (
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/toolwell/toolwell/internal/rawjson"
	"github.com/toolwell/toolwell/internal/search"
)

const (
	// maxDocBytes is the most that search reads of one text. A longer item is indexed in several parts.
	maxDocBytes = 8192
	// shardDocs bounds how much text is held at a time, and keeps the indexer's tables small.
	shardDocs = 4096
)

// rank returns the indexes of up to limit items whose values are most relevant to words, best first, and
// whether more items are relevant.
func rank(list items, words string, limit int) (indexes []int, more bool) {
	var (
		shards []*search.Shard
		docs   []search.Doc
		owners []int // for each doc, the index of its item
		extra  int   // docs beyond one for each item
		d      jsontext.Decoder
		buffer []byte
	)
	for i, item := range list {
		buffer = appendValues(buffer[:0], &d, item, 0)
		for text := strings.TrimSpace(string(buffer)); text != ""; {
			// Index the text as a name: a description loses stop words, and so "US" and "off" too.
			part := firstPart(text)
			docs, owners = append(docs, search.Doc{Name: part}), append(owners, i)
			if len(docs) == shardDocs {
				shards, docs = append(shards, search.NewLiteralShard(docs)), docs[:0]
			}
			if text = text[len(part):]; text != "" {
				extra++
			}
		}
	}
	shards = append(shards, search.NewLiteralShard(docs))

	hits, _ := search.Search(shards, words, nil, min(limit, len(owners))+extra+1)
	seen := map[int]bool{}
	for _, hit := range hits {
		if i := owners[hit.Shard*shardDocs+hit.Doc]; !seen[i] {
			if len(indexes) == limit {
				return indexes, true
			}
			indexes, seen[i] = append(indexes, i), true
		}
	}
	return indexes, false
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
