package observe

import (
	"strings"

	"github.com/tidwall/gjson"

	"github.com/toolwell/toolwell/internal/rawjson"
)

// These bound the work on one value. Each level reads the text below it again.
const (
	maxDepth = 8
	// sampleSize is how many items of a list are read, and how many entries of a map.
	sampleSize = 100
	// After maxValues, each list and map is read no further than its first.
	maxValues    = 10_000
	maxArguments = 1000
)

// reader makes the place of one value.
type reader struct {
	asked  map[string]bool // the strings among the arguments, in lower case
	values int
}

func newReader(arguments rawjson.Value) *reader {
	r := &reader{asked: map[string]bool{}}
	for _, argument := range rawjson.Members(arguments) {
		rawjson.View(argument.Value).ForEach(func(_, value gjson.Result) bool {
			if len(value.Str) <= maxNameBytes {
				r.asked[strings.ToLower(value.Str)] = true
			}
			return len(r.asked) < maxArguments
		})
	}
	return r
}

// read is given the key under which v lies, if any.
func (r *reader) read(v gjson.Result, key string, depth int) *place {
	r.values++
	p := &place{Types: typeOf(v)}
	switch {
	case p.Types&(object|array) == 0:
	case depth == maxDepth || r.values > 2*maxValues:
		p.Cut = true
	case p.Types == object:
		r.readObject(p, v, key, depth)
	default:
		items := 0
		v.ForEach(func(_, item gjson.Result) bool {
			p.Items = merge(p.Items, r.read(item, "", depth+1))
			items++
			return r.goesOn(items)
		})
	}
	return p
}

func (r *reader) goesOn(read int) bool { return read < sampleSize && r.values < maxValues }

func (r *reader) readObject(p *place, v gjson.Result, key string, depth int) {
	entries, echoes := 0, true
	at := map[string]int{}
	v.ForEach(func(name, value gjson.Result) bool {
		switch i, repeated := at[name.Str]; {
		case isData(name.Str):
			if entries == 0 || r.goesOn(entries) {
				p.Others = merge(p.Others, r.read(value, "", depth+1))
			}
			entries++
		case repeated:
			p.Fields[i].Value = r.read(value, name.Str, depth+1)
		default:
			echoes = echoes && (r.asked[strings.ToLower(name.Str)] || holds(value, name.Str))
			at[name.Str] = len(p.Fields)
			p.Fields = append(p.Fields, field{Name: name.Str, Value: r.read(value, name.Str, depth+1)})
		}
		return len(p.Fields) <= maxFields && entries <= maxFields
	})
	p.Map = entries > 0 && entries >= len(p.Fields) ||
		len(p.Fields) > 0 && (echoes && !namesSomething(p.Fields) || groups(key) && sameType(p.Fields))
	p.settle()
}

// holds reports whether an object has a string as one of its own values.
func holds(v gjson.Result, text string) (found bool) {
	if v.IsObject() {
		v.ForEach(func(_, member gjson.Result) bool {
			found = strings.EqualFold(member.Str, text)
			return !found
		})
	}
	return found
}

func typeOf(v gjson.Result) types {
	switch {
	case v.IsObject():
		return object
	case v.IsArray():
		return array
	case v.IsBool():
		return boolean
	case v.Type == gjson.String:
		return text
	case v.Type == gjson.Number:
		return number
	}
	return null
}
