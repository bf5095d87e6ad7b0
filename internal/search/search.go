// Package search ranks tools for a query by words and by meaning, and suggests corrections for an unknown
// name.
package search

import (
	"cmp"
	"slices"
	"strings"

	"github.com/toolwell/toolwell/internal/search/lexicon"
)

// Hit locates a tool: Shard is an index into the shards searched, and Doc into the docs that the shard was
// built from.
type Hit struct{ Shard, Doc int }

// Search returns the best tools for a query, at most limit of them, and how many matched in all. A tool
// matches if it shares a word with the query or is near it in meaning.
//
// A tool whose path or "integration/name" equals the query comes first, then tools whose own name equals it,
// ignoring case. A query without words, such as "" or "*", matches every tool. Ties keep the order of shards
// and docs.
//
// A tool that keep refuses is neither returned nor counted; nil keeps all. Word statistics are
// taken over all the shards, kept or not.
func Search(shards []*Shard, query string, keep func(Hit) bool, limit int) (hits []Hit, total int) {
	return Hybrid(shards, query, nil, keep, limit)
}

// Similarity says how near a tool is to the query in meaning, such as the cosine of their embeddings, or NaN
// if that is unknown. Any scale will do, since tools are only compared with each other.
type Similarity func(Hit) float32

// Hybrid is [Search] with an external similarity added to each score. similarity may be nil; otherwise it is
// called once for every tool, kept or not. The most similar tools match even without a shared word.
func Hybrid(shards []*Shard, text string, similarity Similarity, keep func(Hit) bool, limit int) (hits []Hit, total int) {
	text = strings.TrimSpace(clip(text, maxQueryBytes))
	name, q := lexicon.NameTerm(text), readQuery(text, shards)
	scores := blend(shards, q, similarity)
	best := topMatches{size: limit}
	for s, shard := range shards {
		named := shard.lookup(name)
		for d, score := range scores[:len(shard.lengths)] {
			match := match{Hit: Hit{s, d}, score: score}
			match.exactness, named = exactness(named, d)
			if (score > noMatch || match.exactness > 0) && (keep == nil || keep(match.Hit)) {
				total++
				best.offer(match)
			}
		}
		scores = scores[len(shard.lengths):]
	}
	return best.hits(), total
}

// exactness returns the most exact name field of a doc among the postings of a name, and the postings of later docs.
func exactness(named postingList, doc int) (most field, rest postingList) {
	for len(named) > 0 && named[0].doc() == doc {
		most, named = max(most, named[0].field()), named[1:]
	}
	return most, named
}

type match struct {
	Hit
	exactness field // the name field that equals the query, or 0
	score     float32
}

func (m match) compare(other match) int {
	switch {
	case m.beats(other):
		return -1
	case other.beats(m):
		return 1
	}
	return cmp.Or(m.Shard-other.Shard, m.Doc-other.Doc)
}

func (m match) beats(other match) bool {
	return m.exactness > other.exactness || m.exactness == other.exactness && m.score > other.score
}

// topMatches keeps the best matches offered, without holding or sorting them all. In a tie, the match offered
// first wins.
type topMatches struct {
	size    int
	matches []match
	full    bool // matches[size-1] is the one to beat
}

func (p *topMatches) offer(m match) {
	if p.size <= 0 || p.full && !m.beats(p.matches[p.size-1]) {
		return
	}
	p.matches = append(p.matches, m)
	if len(p.matches)/2 >= p.size {
		slices.SortFunc(p.matches, match.compare)
		p.matches, p.full = p.matches[:p.size], true
	}
}

func (p *topMatches) hits() []Hit {
	slices.SortFunc(p.matches, match.compare)
	hits := make([]Hit, min(len(p.matches), max(p.size, 0)))
	for i := range hits {
		hits[i] = p.matches[i].Hit
	}
	return hits
}
