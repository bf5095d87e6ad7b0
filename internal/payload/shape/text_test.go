package shape_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/toolwell/toolwell/internal/payload/shape"
	"github.com/toolwell/toolwell/internal/rawjson"
)

func TestRead(t *testing.T) {
	for _, c := range []struct {
		offset, length int
		want           string
	}{
		{1, 2, `"content":"é😀","offset":1,"nextOffset":3,"totalChars":4,"eof":false`},
		{2, -1, `"content":"😀z","offset":2,"nextOffset":4,"totalChars":4,"eof":true`},
		{3, math.MaxInt, `"content":"z","offset":3,"nextOffset":4,"totalChars":4,"eof":true`},
		{9, 1, `"content":"","offset":4,"nextOffset":4,"totalChars":4,"eof":true`},
	} {
		page, err := shape.Read("id", "aé😀z", c.offset, c.length)
		if got := string(rawjson.Marshal(page)); err != nil || got != `{"id":"id",`+c.want+`}` {
			t.Errorf("Read(%d, %d) = %s, %v", c.offset, c.length, got, err)
		}
	}
	if page, _ := shape.Read("id", strings.Repeat("x", 20_000), 0, 0); page.NextOffset != shape.DefaultLength {
		t.Errorf("the default page ends at %d", page.NextOffset)
	}
	if _, err := shape.Read("id", "text", -1, 1); err == nil {
		t.Error("a negative offset was accepted")
	}
}

func TestFind(t *testing.T) {
	match := func(offset, line int, text, context string) shape.Match {
		return shape.Match{Offset: offset, Line: line, Match: text, Context: context}
	}
	for _, c := range []struct {
		name, text, query string
		options           shape.FindOptions
		want              []shape.Match
	}{
		{"cases of another size", "İȺ😀\nⱥ.x", "ⱥ", shape.FindOptions{ContextChars: 1}, []shape.Match{match(1, 1, "Ⱥ", "İȺ😀"), match(4, 2, "ⱥ", "\nⱥ.")}},
		{"case-sensitive", "aA", "A", shape.FindOptions{CaseSensitive: true}, []shape.Match{match(1, 1, "A", "aA")}},
		{"no overlap", "a\na\na\na", "a\na", shape.FindOptions{ContextChars: -1}, []shape.Match{match(0, 1, "a\na", "a\na"), match(4, 3, "a\na", "a\na")}},
		{"literal", "abc", "a.c", shape.FindOptions{}, nil},
	} {
		if found, err := shape.Find("id", c.text, c.query, c.options); err != nil || !slices.Equal(found.Matches, c.want) || found.Truncated {
			t.Errorf("%s: got %+v, %v", c.name, found, err)
		}
	}
	if _, err := shape.Find("id", "text", "", shape.FindOptions{}); err == nil {
		t.Error("an empty query was accepted")
	}
}

func TestFindLimits(t *testing.T) {
	for _, c := range []struct {
		size             int
		options          shape.FindOptions
		matches, context int
		truncated        bool
	}{
		{20, shape.FindOptions{}, 20, 20, false},
		{5000, shape.FindOptions{}, 20, 201, true},
		{5000, shape.FindOptions{MaxMatches: 999, ContextChars: 9999}, 100, 2001, true},
	} {
		found, _ := shape.Find("id", strings.Repeat("x", c.size), "x", c.options)
		if len(found.Matches) != c.matches || len(found.Matches[0].Context) != c.context || found.Truncated != c.truncated {
			t.Errorf("%+v: %d matches, context of %d, truncated %t", c, len(found.Matches), len(found.Matches[0].Context), found.Truncated)
		}
	}
}
