package search

import (
	"bytes"
	"iter"
	"math/bits"
	"slices"
	"unicode"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"

	"github.com/toolwell/toolwell/internal/search/lexicon"
)

// maxNameBytes is how much of a name is compared: several times the longest path.
const maxNameBytes = 256

// What each kind of mistake costs. Case and separators cost nothing.
const (
	missingPrefixCost = 1 // read_file for fs_read_file
	extraPrefixCost   = 1 // tools.fs_read_file
	typoCost          = 2 // for each edit
	missingEndCost    = 3 // fs_read
	wrongPrefixCost   = 5 // files_read_file
	tooFar            = 100
)

// Nearest returns up to n candidates that name may be a mistake for, the likeliest first and ties in the
// order given. It allows for typos, case, separators, a missing or wrong prefix and a missing last word. It
// returns nothing if no candidate is near.
func Nearest(name string, candidates iter.Seq[string], n int) []string {
	var given, candidate spelling
	given.read(name)
	if n <= 0 || len(given.letters) == 0 {
		return nil
	}
	var nearest []string
	var costs []int
	for text := range candidates {
		candidate.read(text)
		cost := given.costOf(&candidate)
		place, _ := slices.BinarySearch(costs, cost+1)
		if cost < tooFar && place < n && !slices.Contains(nearest, text) {
			nearest, costs = slices.Insert(nearest, place, text), slices.Insert(costs, place, cost)
			nearest, costs = nearest[:min(len(nearest), n)], costs[:min(len(costs), n)]
		}
	}
	return nearest
}

// spelling is a name without its case and separators.
type spelling struct {
	letters []byte
	starts  []int // where each word starts in letters
}

// read sets s to the spelling of name, reusing its memory.
func (s *spelling) read(name string) {
	s.letters, s.starts = s.letters[:0], s.starts[:0]
	inWord := false
	for _, r := range clip(name, maxNameBytes) {
		isLetter := lexicon.InWord(r)
		if isLetter {
			if !inWord {
				s.starts = append(s.starts, len(s.letters))
			}
			s.letters = utf8.AppendRune(s.letters, unicode.ToLower(r))
		}
		inWord = isLetter
	}
}

// costOf returns the cost of the mistake of writing s instead of meant.
func (s *spelling) costOf(meant *spelling) int {
	cost := tooFar
	for _, start := range meant.starts {
		tail := meant.letters[start:]
		whole, prefixed := 0, extraPrefixCost
		if start > 0 {
			whole, prefixed = missingPrefixCost, wrongPrefixCost
		}
		if edits, near := typos(s.letters, tail); near {
			cost = min(cost, whole+edits*typoCost)
		}
		// Sharing only a last word, such as "file", is not enough.
		if 2*len(tail) > len(meant.letters) && s.endsWith(tail) {
			cost = min(cost, prefixed)
		}
		if start == len(s.letters) && bytes.HasPrefix(meant.letters, s.letters) {
			cost = min(cost, missingEndCost)
		}
	}
	return cost
}

func (s *spelling) endsWith(words []byte) bool {
	return bytes.HasSuffix(s.letters, words) && slices.Contains(s.starts, len(s.letters)-len(words))
}

// typos returns the edit distance, and whether it is small enough to be a typo in a name of that length.
func typos(given, meant []byte) (edits int, near bool) {
	allowed := min(len(given)/3, 2+len(given)/16, 3)
	if max(len(given)-len(meant), len(meant)-len(given)) > allowed || unsharedLetters(given, meant) > 2*allowed {
		return 0, false
	}
	edits = levenshtein.ComputeDistance(string(given), string(meant))
	return edits, edits <= allowed
}

// unsharedLetters counts the letters that occur an odd number of times in x and y together. One edit changes
// the count by at most two, so it rules out most names far faster than the edit distance does.
func unsharedLetters(x, y []byte) int {
	var odd uint64
	for _, letter := range x {
		odd ^= 1 << (letter % 64)
	}
	for _, letter := range y {
		odd ^= 1 << (letter % 64)
	}
	return bits.OnesCount64(odd)
}
