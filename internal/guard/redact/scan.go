package redact

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// Lengths of secrets, in bytes.
const (
	shortest    = 4  // anything shorter is not looked for
	distinctive = 8  // anything shorter counts only as a whole word
	splittable  = 12 // from here on white space may interrupt it
	telling     = 16 // this much of its start counts where a text was cut off
)

// maxGap bounds the white space that is skipped at one place.
const maxGap = 32

// pattern is a secret, or one of its encodings. It must be valid UTF-8.
type pattern struct {
	text string
	// word is set for one that may be a part of something else by chance.
	word bool
	// ordinary is set for one that may even be a name in a schema.
	ordinary bool
}

// span is where a pattern was found.
type span struct {
	start, end int
	ordinary   bool
}

// scanner finds patterns. Those that are short have a sieve of their own, as they allow only short steps.
type scanner struct{ short, long sieve }

func newScanner(secrets []string, earlier *scanner) *scanner {
	var short, long []*pattern
	add := func(p *pattern) {
		if len(p.text) < splittable {
			short = append(short, p)
		} else {
			long = append(long, p)
		}
	}
	for _, secret := range secrets {
		ordinary := len(secret) < splittable && (all(secret, unicode.IsLetter) || all(secret, unicode.IsDigit))
		add(&pattern{text: secret, word: ordinary || len(secret) < distinctive, ordinary: ordinary})
		for _, encoded := range slices.Compact(slices.Sorted(slices.Values(encodings(secret)))) {
			add(&pattern{text: encoded, word: len(secret) < distinctive})
		}
	}
	return &scanner{newSieve(short, earlier.short), newSieve(long, earlier.long)}
}

func all(text string, is func(rune) bool) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return !is(r) })
}

// find returns where the patterns are, in order, with those that overlap joined. With cut, the start
// of one counts at the end of the text and before an ellipsis.
func (s *scanner) find(text []byte, cut bool) []span {
	var hits []span
	s.scan(text, cut, func(hit span) bool {
		hits = join(hits, hit)
		return true
	})
	slices.SortFunc(hits, func(a, b span) int { return a.start - b.start })
	found := hits[:0]
	for _, hit := range hits {
		found = join(found, hit)
	}
	return found
}

// contains reports whether text holds a pattern, and stops at the first.
func (s *scanner) contains(text []byte) (found bool) {
	s.scan(text, false, func(span) bool {
		found = true
		return false
	})
	return found
}

// scan yields the matches of the short patterns and then those of the long ones, until yield returns false.
func (s *scanner) scan(text []byte, cut bool, yield func(span) (more bool)) {
	more := true
	try := func(at int, p *pattern) bool {
		if end := p.match(text, at, cut); end >= 0 && (!p.word || standsAlone(text, at, end)) {
			more = yield(span{at, end, p.ordinary})
		}
		return more
	}
	s.short.candidates(text, try)
	if more {
		s.long.candidates(text, try)
	}
}

// join adds a span, as a part of the last one if it begins inside that.
func join(spans []span, next span) []span {
	if last := len(spans) - 1; last >= 0 && spans[last].start <= next.start && next.start < spans[last].end {
		spans[last].end, spans[last].ordinary = max(spans[last].end, next.end), spans[last].ordinary && next.ordinary
		return spans
	}
	return append(spans, next)
}

// match returns where the pattern ends if it begins at start, or -1. A backslash or a percent sign
// can be read in several ways, so it follows all the readings at once.
func (p *pattern) match(text []byte, start int, cut bool) int {
	var room [2][8]int
	places, next := append(room[0][:0], start), room[1][:0]
	for done, r := range p.text {
		for _, at := range places {
			next = advance(next, text, at, r)
			if done > 0 && len(p.text) >= splittable {
				if after := skipGap(text, at); after > at {
					next = advance(next, text, after, r)
				}
			}
		}
		if len(next) == 0 {
			if end := slices.Max(places); cut && done >= telling && (end == len(text) || has(text, end, "…")) {
				return end
			}
			return -1
		}
		places, next = next, places[:0]
	}
	return slices.Max(places)
}

// advance adds the places that follow a character, if that is at a place.
func advance(places []int, text []byte, at int, r rune) []int {
	if at == len(text) || r < utf8.RuneSelf && rune(text[at]) != r && !startsOther[text[at]] {
		return places
	}
	for _, spelling := range spellings(r) {
		if spelling[0] == text[at] && has(text, at, spelling) && !slices.Contains(places, at+len(spelling)) {
			places = append(places, at+len(spelling))
		}
	}
	return places
}

func skipGap(text []byte, at int) int {
	for skipped := 0; skipped < maxGap && at < len(text) && startsOther[text[at]]; skipped++ {
		gap := slices.IndexFunc(gaps, func(gap string) bool { return has(text, at, gap) })
		if gap < 0 {
			break
		}
		at += len(gaps[gap])
	}
	return at
}

func has(text []byte, at int, part string) bool {
	return len(text)-at >= len(part) && string(text[at:at+len(part)]) == part
}

var endsInEscape = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(\\[nrt]|(%|\\u..)[[:xdigit:]]{2})$`) })

func standsAlone(text []byte, start, end int) bool {
	inWord := func(at int) bool {
		return at >= 0 && at < len(text) && text[at] < utf8.RuneSelf && isAlphanumeric(rune(text[at]))
	}
	return !inWord(end) && (!inWord(start-1) || endsInEscape().Match(text[max(0, start-len(`\u0000`)):start]))
}

func isAlphanumeric(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
