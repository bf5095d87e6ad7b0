package redact

import (
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"unicode/utf16"
	"unicode/utf8"
)

// nesting is how many JSON strings deep an escape is recognised: a result's text that holds a
// document, which quotes another.
const nesting = 3

// encodings returns a secret's base64 and hex forms, both alone and as a part of longer encoded data.
func encodings(secret string) []string {
	data := []byte(secret)
	digits := hex.EncodeToString(data)
	all := []string{base64.StdEncoding.EncodeToString(data), base64.RawStdEncoding.EncodeToString(data), digits, strings.ToUpper(digits)}
	if len(data) < substringLength {
		return all // a part of so short an encoding would turn up in any large image
	}
	for before := range 3 {
		// Only the characters whose six bits all come from the secret are known.
		encoded := base64.RawStdEncoding.EncodeToString(append(make([]byte, before), data...))
		all = append(all, encoded[(before*8+5)/6:(before+len(data))*8/6])
	}
	return all
}

// spellings returns the ways in which a character is written in JSON, a URL or HTML.
var spellings = memoized(spell)

// memoized caches a function's result for each character.
func memoized[T any](of func(rune) T) func(rune) T {
	var ascii [utf8.RuneSelf]atomic.Pointer[T]
	var others sync.Map
	return func(r rune) T {
		if r < utf8.RuneSelf {
			if ascii[r].Load() == nil {
				ascii[r].Store(new(of(r)))
			}
			return *ascii[r].Load()
		}
		known, found := others.Load(r)
		if !found {
			known, _ = others.LoadOrStore(r, of(r))
		}
		return known.(T)
	}
}

var (
	shortEscapes = map[rune]string{'"': `\"`, '\\': `\\`, '/': `\/`, '\b': `\b`, '\f': `\f`, '\n': `\n`, '\r': `\r`, '\t': `\t`}
	// substitutes are what form encoding, URL-safe base64 and HTML write in place of a character.
	substitutes = map[rune][]string{
		' ': {"+"}, '+': {"-"}, '/': {"_"},
		'&': {"&amp;"}, '<': {"&lt;"}, '>': {"&gt;"}, '"': {"&quot;", "&#34;"}, '\'': {"&#39;", "&#x27;"},
	}
)

func spell(r rune) []string {
	all := append([]string{string(r)}, substitutes[r]...)
	for _, digits := range []string{"%02x", "%02X"} {
		var percent, unicode string
		for _, b := range []byte(string(r)) {
			percent += "%" + fmt.Sprintf(digits, b)
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			unicode += `\u` + fmt.Sprintf(digits+digits, unit>>8, unit&0xff)
		}
		all = append(all, percent, strings.ReplaceAll(percent, "%", "%25"))
		for depth := range nesting {
			all = append(all, strings.ReplaceAll(unicode, `\`, strings.Repeat(`\`, 1<<depth)))
		}
	}
	for _, entity := range substitutes[r] {
		for depth := range nesting {
			all = append(all, strings.Replace(entity, "&", strings.Repeat(`\`, 1<<depth)+"u0026", 1))
		}
	}
	if short := shortEscapes[r]; short != "" {
		// Each further string doubles the backslashes. Some encoders escape a slash, and some do not.
		for backslashes := range 1<<nesting - 1 {
			all = append(all, strings.Repeat(`\`, backslashes)+short)
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// gaps are what a wrapped or spaced-out secret has between its characters.
var gaps = []string{" ", "\n", "\r", "\t", `\n`, `\r`, `\t`, `\\n`, `\\r`, `\\t`}

// startsEscapeOrGap marks the bytes that begin a gap, or a spelling other than the character itself.
var startsEscapeOrGap = [256]bool{'\\': true, '%': true, '&': true, '+': true, '-': true, '_': true, ' ': true, '\n': true, '\r': true, '\t': true}
