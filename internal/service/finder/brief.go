package finder

import (
	"cmp"
	"regexp"
	"slices"
	"sort"
	"strings"
	"sync"

	"github.com/toolwell/toolwell/internal/apitypes"
	"github.com/toolwell/toolwell/internal/rawjson"
	"github.com/toolwell/toolwell/internal/state/catalog"
	"github.com/toolwell/toolwell/internal/tool"
)

const (
	// A reply has hitBytes of JSON for each hit, or for defaultHits if it has fewer.
	hitBytes = 399
	// noteBytes is what notes may take of that, unless there are so many that they need more to name their subjects.
	noteBytes, minNoteBytes = 1200, 80
	// nameBytes is what is left of a tool's own name if there is no room for it. Its path still calls it.
	nameBytes = 40
	// BriefLength is the room for a description in brief.
	BriefLength = 200
)

// lineLength indexes lineBytes.
type lineLength int

const (
	bareLine lineLength = iota
	shortLine
	mediumLine
	usualLine
	longLine
)

// lineBytes is the room in a signature beside its path, and the most that required parameters can take.
var lineBytes = [...]struct{ size, most int }{{0, 0}, {70, 200}, {140, 300}, {270, 660}, {460, 660}}

// signatureLines is a signature at each length.
type signatureLines [len(lineBytes)]string

// shares is the order in which a reply's room is given out, each time to so many of the best hits.
// All of them first say what they do and need; the best then get enough to be called without a describe.
var shares = []struct {
	hits        int
	line        lineLength
	description int
}{
	{maxHits, shortLine, 0}, {maxHits, 0, 60},
	{3, usualLine, 0}, {3, 0, 110}, {1, longLine, 0}, {1, 0, BriefLength},
	{maxHits, mediumLine, 0}, {maxHits, 0, 110}, {maxHits, usualLine, 0}, {maxHits, 0, BriefLength},
	{3, longLine, 0}, {3, 0, 2 * BriefLength},
}

// fill adds the hits to a reply, with as much of each as there is room for.
func fill(found *apitypes.SearchResult, tools []*catalog.Tool, linesOf func(*catalog.Tool) *signatureLines, overhead int) {
	abridgeNotes(found)
	lines, summaries := make([]*signatureLines, len(tools)), make([]summary, len(tools))
	for i, t := range tools {
		lines[i], summaries[i] = linesOf(t), summarize(&t.Tool)
		found.Items = append(found.Items, apitypes.Hit{Path: t.Path, Integration: t.Integration.Name, Tool: t.Name, Description: summaries[i].in(0), Signature: lines[i][bareLine]})
	}
	room := hitBytes*max(len(tools), defaultHits) - len(rawjson.Marshal(found)) - overhead
	replace := func(field *string, text string) {
		if more := encodedLength(text) - encodedLength(*field); more <= max(room, 0) {
			*field, room = text, room-more
		}
	}
	for i := len(found.Items) - 1; i >= 0 && room < 0; i-- {
		if name := &found.Items[i].Tool; encodedLength(*name) > hitBytes {
			replace(name, within(*name, nameBytes))
		}
	}
	for i := len(found.Items) - 1; i >= 0 && room < 0; i-- {
		replace(&found.Items[i].Tool, within(found.Items[i].Tool, nameBytes))
	}
	for _, share := range shares {
		for i := range found.Items[:min(share.hits, len(tools))] {
			field, text := &found.Items[i].Signature, lines[i][share.line]
			if share.description > 0 {
				field, text = &found.Items[i].Description, summaries[i].in(share.description)
			}
			if len(text) > len(*field) || strings.Contains(*field, "…") && !strings.Contains(text, "…") {
				replace(field, text)
			}
		}
	}
}

// abridgeNotes shortens the longest notes first.
func abridgeNotes(found *apitypes.SearchResult) {
	each, room := noteBytes, noteBytes
	for i, note := range slices.SortedFunc(slices.Values(found.Notes), func(a, b string) int { return len(a) - len(b) }) {
		each = max(room/(len(found.Notes)-i), minNoteBytes)
		room -= min(encodedLength(note), each)
	}
	for i, note := range found.Notes {
		found.Notes[i] = within(note, each)
	}
}

// summary is a tool's description on one line: whole, and reduced to what says most.
type summary struct{ whole, gist string }

// markup matches quoted blocks, which hold asides, and the address of a link.
var markup = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)^>.*$|\[([^]]*)\]\([^)\s]*\)`) })

func summarize(t *tool.Tool) summary {
	oneLine := func(text string) string { return strings.Join(strings.Fields(text), " ") }
	text := tool.Abridge(cmp.Or(t.Description, t.Title), 10*BriefLength)
	s := summary{whole: oneLine(text)}
	if s.gist = s.whole; strings.Contains(text, "](") || strings.Contains(text, "> ") {
		s.gist = cmp.Or(oneLine(markup().ReplaceAllString(text, "$1")), s.whole)
	}
	// The title of an API's operation sums it up, where its description may open with anything.
	if title := strings.TrimSuffix(oneLine(tool.Abridge(t.Title, BriefLength)), "."); t.Document != nil && !strings.HasPrefix(s.gist, title) {
		s.gist = title + ". " + s.gist
	}
	return s
}

func (s summary) in(size int) string {
	if len(s.whole) <= size && encodedLength(s.whole) <= size {
		return s.whole
	}
	return within(s.gist, size)
}

// within cuts a text to size bytes of JSON, between words if that loses little, and marks the cut.
func within(text string, size int) string {
	if len(text) <= size && encodedLength(text) <= size {
		return text
	}
	start := func(length int) string { return strings.ToValidUTF8(text[:min(length, len(text))], "") }
	tooLong := func(length int) bool { return encodedLength(start(length+1)+"…") > size }
	length := size - len("…") // which is right unless it has escapes
	if length < 1 || tooLong(length-1) || !tooLong(length) {
		length = sort.Search(size, tooLong)
	}
	text = start(length)
	if space := strings.LastIndexByte(text, ' '); space > len(text)*3/4 {
		text = text[:space]
	}
	return text + "…"
}

func encodedLength(text string) int { return len(rawjson.String(text)) - len(`""`) }
