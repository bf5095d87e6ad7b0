package lexicon

import (
	"slices"
	"strings"
)

const alphabet = "abcdefghijklmnopqrstuvwxyz"

// Word lengths for respelling: a short word is one typo away from too many others, and a very long string is
// not a word.
const (
	minRespelled = 4
	minMistyped  = 5 // in a shorter word, no letter is assumed to be wrong or extra
	maxRespelled = 24
	minPart      = 3 // of a compound
)

// Respellings returns the sorted terms of the words that are one typo away from a word of English letters: a
// letter left out, added, mistyped, or swapped with the next.
func Respellings(word string) []Term {
	word = strings.ToLower(word)
	if len(word) < minRespelled || len(word) > maxRespelled || strings.Trim(word, alphabet) != "" {
		return nil
	}
	var terms []Term
	add := func(meant string) {
		if term, stop := WordTerm(meant); !stop {
			terms = append(terms, term)
		}
	}
	for i := range len(word) + 1 {
		before, after := word[:i], word[i:]
		mistyped := after != "" && len(word) >= minMistyped
		for j := range len(alphabet) {
			add(before + alphabet[j:j+1] + after)
			if mistyped {
				add(before + alphabet[j:j+1] + after[1:])
			}
		}
		if mistyped {
			add(before + after[1:])
		}
		if len(after) > 1 {
			add(before + after[1:2] + after[:1] + after[2:])
		}
	}
	slices.Sort(terms)
	return slices.Compact(terms)
}

// SplitCompound finds two known words that were written as one. It prefers parts of equal length.
func SplitCompound(word string) (first, second string, ok bool) {
	if len(word) > maxRespelled || !isASCII(word) {
		return "", "", false
	}
	for i := minPart; i <= len(word)-minPart; i++ {
		if min(i, len(word)-i) > min(len(first), len(second)) && isKnown(word[:i]) && isKnown(word[i:]) {
			first, second, ok = word[:i], word[i:], true
		}
	}
	return first, second, ok
}

func isKnown(word string) bool {
	term, _ := WordTerm(word)
	return term.Meaning().Known()
}
