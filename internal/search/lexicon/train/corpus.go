package main

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/toolwell/toolwell/internal/search/lexicon"
)

const maxTextTerms = 40

// corpus holds groups of texts, each text as its distinct terms.
type corpus struct {
	groups [][][]lexicon.Term
	counts map[lexicon.Term]int
	terms  map[string]lexicon.Term // by word; 0 for a word that is left out
}

// example is a group of two texts or more. Each text lists the rows of its terms.
type example [][]int

func newCorpus() *corpus {
	return &corpus{counts: map[lexicon.Term]int{}, terms: map[string]lexicon.Term{}}
}

func (c *corpus) add(groups []group, repeats int) {
	for _, g := range groups {
		texts := make([][]lexicon.Term, len(g))
		for i, text := range g {
			for word := range lexicon.Words(text) {
				if term := c.term(word); term != 0 && len(texts[i]) < maxTextTerms && !slices.Contains(texts[i], term) {
					texts[i] = append(texts[i], term)
					c.counts[term] += repeats
				}
			}
		}
		for range repeats {
			c.groups = append(c.groups, texts)
		}
	}
}

// term leaves out stop words, numbers, and all but the shortest words with digits, such as mp3.
func (c *corpus) term(word string) lexicon.Term {
	const digits = "0123456789"
	term, seen := c.terms[word]
	if !seen {
		var stop bool
		if term, stop = lexicon.WordTerm(word); stop || strings.Trim(word, digits) == "" || len(word) > 4 && strings.ContainsAny(word, digits) {
			term = 0
		}
		c.terms[word] = term
	}
	return term
}

// examples returns the commonest terms, at most size of them, and the groups reduced to those terms.
func (c *corpus) examples(size int) ([]lexicon.Term, []example) {
	terms := slices.SortedFunc(maps.Keys(c.counts), func(a, b lexicon.Term) int {
		return cmp.Or(c.counts[b]-c.counts[a], cmp.Compare(a, b))
	})
	terms = terms[:min(len(terms), size)]
	rows := map[lexicon.Term]int{}
	for row, term := range terms {
		rows[term] = row
	}
	var examples []example
	for _, texts := range c.groups {
		var e example
		for _, text := range texts {
			var known []int
			for _, term := range text {
				if row, ok := rows[term]; ok {
					known = append(known, row)
				}
			}
			if len(known) > 0 {
				e = append(e, known)
			}
		}
		if len(e) > 1 {
			examples = append(examples, e)
		}
	}
	return terms, examples
}
