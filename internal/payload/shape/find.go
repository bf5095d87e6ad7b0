package shape

import (
	"cmp"
	"errors"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	defaultMatches, maxMatches           = 20, 100
	defaultContextChars, maxContextChars = 200, 2000
)

// FindOptions tunes [Find]. The zero value asks for the defaults.
type FindOptions struct {
	CaseSensitive bool
	// MaxMatches is 20 by default and at most 100.
	MaxMatches int
	// ContextChars is how much is shown on each side of a match: 200 by default, at most 2,000,
	// and nothing if negative.
	ContextChars int
}

// Found is where a query occurs in an output's text. Truncated says that there are more matches.
type Found struct {
	ID         string  `json:"id"`
	Query      string  `json:"query"`
	TotalChars int     `json:"totalChars"`
	Matches    []Match `json:"matches"`
	Truncated  bool    `json:"truncated"`
}

// Match is one occurrence of the query, as the text spells it. Offset can be passed to [Read]; lines count
// from 1.
type Match struct {
	Offset  int    `json:"offset"`
	Line    int    `json:"line"`
	Match   string `json:"match"`
	Context string `json:"context"`
}

// Find returns the first occurrences of query in text, taken literally and without overlap.
func Find(id, text, query string, options FindOptions) (Found, error) {
	if query == "" {
		return Found{}, errors.New("the query is empty: give the text to look for")
	}
	limit := min(cmp.Or(max(options.MaxMatches, 0), defaultMatches), maxMatches)
	around := min(cmp.Or(options.ContextChars, defaultContextChars), maxContextChars)
	canonical := foldCase
	if options.CaseSensitive {
		canonical = func(r rune) rune { return r }
	}
	// Case folding changes byte offsets but not character offsets, so a position in haystack is carried over
	// to text by counting characters.
	haystack, needle := strings.Map(canonical, text), strings.Map(canonical, query)
	queryChars := utf8.RuneCountInString(query)

	found := Found{ID: id, Query: query, TotalChars: utf8.RuneCountInString(text), Matches: []Match{}}
	at, offset, line := 0, 0, 1
	for {
		skipped, rest, ok := strings.Cut(haystack, needle)
		if !ok || len(found.Matches) == limit {
			found.Truncated = ok
			return found, nil
		}
		skippedChars := utf8.RuneCountInString(skipped)
		start := at + len(firstChars(text[at:], skippedChars))
		end := start + len(firstChars(text[start:], queryChars))
		match := Match{
			Offset:  offset + skippedChars,
			Line:    line + strings.Count(skipped, "\n"),
			Match:   text[start:end],
			Context: lastChars(text[:start], around) + text[start:end] + firstChars(text[end:], around),
		}
		found.Matches = append(found.Matches, match)
		haystack, at, offset, line = rest, end, match.Offset+queryChars, match.Line+strings.Count(needle, "\n")
	}
}

// foldCase goes through upper case so that a letter's two lower-case forms, such as σ and ς, compare equal.
func foldCase(r rune) rune { return unicode.ToLower(unicode.ToUpper(r)) }
