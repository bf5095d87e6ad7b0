package search

import (
	"math"
	"slices"
)

// BM25's parameters. Tool texts are short and rarely repeat a word, so repetition counts for more than usual,
// and length for less.
const (
	k1 = 2
	b  = 0.3
)

var fieldWeights = [textFields]float32{
	nameField:                   3,
	descriptionField:            1,
	integrationField:            1,
	integrationDescriptionField: 0.3,
	parameterField:              0.5,
	parameterDetailField:        0.2,
}

// stopWordShare is a stop word's weight in a query that has other words: enough to tell turn_on from
// turn_off.
const stopWordShare = 0.01

// ranker scores tools by the words that they share with one query, with BM25F.
type ranker struct {
	shards     []*Shard
	terms      []queryTerm
	lengthCost [textFields]float32 // b over the mean length
}

type queryTerm struct {
	postings []postingList // by shard
	idf      float32
	tieBreak bool // the term adds to the score of a matching tool, but cannot make a tool match
}

func newRanker(shards []*Shard, q query) *ranker {
	var docs int
	var lengths [textFields]int
	for _, shard := range shards {
		docs += len(shard.lengths)
		for f, length := range shard.totalLengths {
			lengths[f] += length
		}
	}
	r := &ranker{shards: shards}
	for f, length := range lengths {
		r.lengthCost[f] = b * float32(docs) / float32(max(length, 1))
	}

	for i, term := range slices.Concat(q.content, q.stop) {
		postings, found := make([]postingList, len(shards)), 0
		for s, shard := range shards {
			postings[s] = shard.lookup(term)
			found += postings[s].docs()
		}
		idf := float32(math.Log1p((float64(docs-found) + 0.5) / (float64(found) + 0.5)))
		tieBreak := len(q.content) > 0 && i >= len(q.content)
		if tieBreak {
			idf *= stopWordShare
		}
		r.terms = append(r.terms, queryTerm{postings, idf, tieBreak})
	}
	return r
}

// score adds up the score of each tool in a shard.
func (r *ranker) score(shard int, scores []float32) {
	lengths := r.shards[shard].lengths
	for _, term := range r.terms {
		postings := term.postings[shard]
		var frequency float32
		for i, posting := range postings {
			doc, f := posting.doc(), posting.field()
			frequency += fieldWeights[f] * float32(posting.count()) / (1 - b + r.lengthCost[f]*float32(lengths[doc][f]))
			if !postings.endsDoc(i) {
				continue
			}
			if !term.tieBreak || scores[doc] > 0 {
				scores[doc] += term.idf * frequency / (frequency + k1)
			}
			frequency = 0
		}
	}
}
