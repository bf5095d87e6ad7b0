package search

import (
	"math"
)

const (
	// wordShare is the part of a score that shared words give; meaning gives the rest.
	wordShare = 0.4
	// minCosine is how near in meaning a tool must be to match without a shared word.
	minCosine = 0.3
	// minStanding does the same for a second opinion.
	minStanding = 0.6
)

const noMatch = -math.MaxFloat32

// blend returns the score of every tool, shard after shard.
func blend(shards []*Shard, q query, similarity Similarity) []float32 {
	tools := 0
	for _, shard := range shards {
		tools += len(shard.lengths)
	}
	scores := make([]float32, tools)
	if tools == 0 || len(q.content)+len(q.stop) == 0 {
		return scores
	}
	ranker, rest := newRanker(shards, q), scores
	for s, shard := range shards {
		ranker.score(s, rest)
		rest = rest[len(shard.lengths):]
	}

	best := float32(1e-9)
	for _, score := range scores {
		if score > best { // max would look for NaN, which is slow
			best = score
		}
	}
	perWordScore := wordShare / best
	meant, standings := q.direction().probe(), standings(shards, similarity)
	i := 0
	for _, shard := range shards {
		var cosines [bundled]float32
		for d := range shard.lengths {
			if shard.meanings != nil && d%bundled == 0 {
				cosines = meant.cosines(&shard.meanings[d/bundled])
			}
			cosine, standing := cosines[d%bundled], float32(0)
			if standings != nil {
				standing = standings[i]
			}
			if scores[i] > 0 || cosine >= minCosine || standing >= minStanding {
				scores[i] = scores[i]*perWordScore + (1-wordShare)*(cosine+standing)
			} else {
				scores[i] = noMatch
			}
			i++
		}
	}
	return scores
}

// standings put a second opinion on a scale that is the same for every model: 1 for the nearest
// tool, and 0 for an average one and for one that is not known.
func standings(shards []*Shard, similarity Similarity) []float32 {
	if similarity == nil {
		return nil
	}
	var values []float32
	var sum, known float64
	nearest := math.Inf(-1)
	for s, shard := range shards {
		for d := range shard.lengths {
			value := similarity(Hit{s, d})
			values = append(values, value)
			if isFinite(value) {
				sum, known, nearest = sum+float64(value), known+1, max(nearest, float64(value))
			}
		}
	}
	mean := sum / known
	for i, value := range values {
		// Where all are equally near, this divides by zero.
		if values[i] = float32((float64(value) - mean) / (nearest - mean)); !isFinite(values[i]) {
			values[i] = 0
		}
	}
	return values
}

func isFinite(x float32) bool { return math.Abs(float64(x)) <= math.MaxFloat32 }
