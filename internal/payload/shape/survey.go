package shape

import (
	"strings"

	"github.com/tidwall/gjson"

	"github.com/toolwell/toolwell/internal/rawjson"
)

// An object with more than maxFields keys is treated as a map, and its remaining values share one summary.
// maxSurveyFields is the same limit for the fields of the whole value.
const (
	maxFields       = 200
	maxSurveyFields = 20_000
)

// summary describes all the values found in one place, such as the titles of a list's items.
type summary struct {
	bytes, values int

	nulls, booleans, integers, numbers, strings bool
	lines                                       int      // of the last string
	embedded                                    *summary // the JSON found inside strings

	lists             int
	shortest, longest int
	item              *summary

	objects  int
	mostKeys int
	fields   []*field // in the order first seen
	byName   map[string]*field
	others   *summary // the values of keys that have no field
}

type field struct {
	name string
	summary
}

// survey builds the summaries of one value.
type survey struct {
	bulk   int // a part of at least this many bytes counts as large
	fields int
}

func (s *survey) add(to *summary, v gjson.Result, depth int) {
	to.bytes += len(v.Raw)
	to.values++
	switch {
	case v.IsArray():
		s.addList(to, v, depth)
	case v.IsObject():
		s.addObject(to, v, depth)
	case v.Type == gjson.String:
		s.addString(to, v.Str, depth)
	case v.Type == gjson.Number && isInteger(v.Raw):
		to.integers = true
	case v.Type == gjson.Number:
		to.numbers = true
	case v.IsBool():
		to.booleans = true
	default:
		to.nulls = true
	}
}

func (s *survey) addString(to *summary, text string, depth int) {
	if embedded := embeddedJSON(text); embedded != nil && depth < maxSearchDepth {
		s.add(ensureSummary(&to.embedded), rawjson.View(embedded), depth+1)
		return
	}
	to.strings, to.lines = true, strings.Count(strings.TrimSuffix(text, "\n"), "\n")+1
}

func (s *survey) addList(to *summary, list gjson.Result, depth int) {
	length := 0
	list.ForEach(func(_, item gjson.Result) bool {
		length++
		if depth < maxSearchDepth {
			s.add(ensureSummary(&to.item), item, depth+1)
		}
		return true
	})
	to.lists++
	if to.lists == 1 {
		to.shortest = length
	}
	to.shortest, to.longest = min(to.shortest, length), max(to.longest, length)
}

func (s *survey) addObject(to *summary, object gjson.Result, depth int) {
	keys := 0
	object.ForEach(func(name, value gjson.Result) bool {
		keys++
		if depth < maxSearchDepth {
			s.add(s.placeFor(to, name.Str, len(value.Raw)), value, depth+1)
		}
		return true
	})
	to.objects++
	to.mostKeys = max(to.mostKeys, keys)
}

// placeFor returns the summary that a member belongs in. A large member gets its own field even past the
// limits.
func (s *survey) placeFor(object *summary, name string, bytes int) *summary {
	if f := object.byName[name]; f != nil {
		return &f.summary
	}
	if bytes < s.bulk && (len(object.fields) >= maxFields || s.fields >= maxSurveyFields) {
		return ensureSummary(&object.others)
	}
	if object.byName == nil {
		object.byName = map[string]*field{}
	}
	f := &field{name: name}
	object.fields, object.byName[name] = append(object.fields, f), f
	s.fields++
	return &f.summary
}

func ensureSummary(s **summary) *summary {
	if *s == nil {
		*s = new(summary)
	}
	return *s
}
