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
	minLength       = 4  // anything shorter is not looked for
	substringLength = 8  // anything shorter counts only as a whole word
	wrappedLength   = 12 // from this length on, white space may interrupt a secret
	prefixLength    = 16 // a prefix this long counts where a text was cut off
)

// maxGap bounds the white space that is skipped between two characters.
const maxGap = 32

// pattern is a secret, or one of its encodings. It must be valid UTF-8.
type pattern struct {
	text string
	// word says that the pattern could occur inside other text by chance, so it counts only as a whole word.
	word bool
	// ordinary says that the pattern is a plain word or number, which could also be a name in a schema.
	ordinary bool
}

// span is where a pattern was found.
type span struct {
	start, end int
	ordinary   bool
}

// scanner finds patterns. Short ones have their own sieve, since the shortest pattern limits a sieve's sampling step.
type scanner struct{ short, long sieve }

func newScanner(secrets []string, earlier *scanner) *scanner {
	var short, long []*pattern
	add := func(p *pattern) {
		if len(p.text) < wrappedLength {
			short = append(short, p)
		} else {
			long = append(long, p)
		}
	}
	for _, secret := range secrets {
		ordinary := len(secret) < wrappedLength && (all(secret, unicode.IsLetter) || all(secret, unicode.IsDigit))
		add(&pattern{text: secret, word: ordinary || len(secret) < substringLength, ordinary: ordinary})
		for _, encoded := range slices.Compact(slices.Sorted(slices.Values(encodings(secret)))) {
			add(&pattern{text: encoded, word: len(secret) < substringLength})
		}
	}
	return &scanner{newSieve(short, earlier.short), newSieve(long, earlier.long)}
}

func all(text string, is func(rune) bool) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return !is(r) })
}

// find returns the matches in order, with overlapping ones joined. With cut, a prefix of a pattern
// also matches at the end of the text and before an ellipsis.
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

// join appends next, or merges it into the last span if it begins inside that span.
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
	offsets, next := append(room[0][:0], start), room[1][:0]
	for done, r := range p.text {
		for _, at := range offsets {
			next = advance(next, text, at, r)
			if done > 0 && len(p.text) >= wrappedLength {
				if after := skipGap(text, at); after > at {
					next = advance(next, text, after, r)
				}
			}
		}
		if len(next) == 0 {
			if end := slices.Max(offsets); cut && done >= prefixLength && (end == len(text) || has(text, end, "…")) {
				return end
			}
			return -1
		}
		offsets, next = next, offsets[:0]
	}
	return slices.Max(offsets)
}

// advance appends the offset after each spelling of r that text has at offset at.
func advance(offsets []int, text []byte, at int, r rune) []int {
	if at == len(text) || r < utf8.RuneSelf && rune(text[at]) != r && !startsEscapeOrGap[text[at]] {
		return offsets
	}
	for _, spelling := range spellings(r) {
		if spelling[0] == text[at] && has(text, at, spelling) && !slices.Contains(offsets, at+len(spelling)) {
			offsets = append(offsets, at+len(spelling))
		}
	}
	return offsets
}

func skipGap(text []byte, at int) int {
	for skipped := 0; skipped < maxGap && at < len(text) && startsEscapeOrGap[text[at]]; skipped++ {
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
