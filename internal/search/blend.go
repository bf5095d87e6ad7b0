package search

import (
	"math"
)

const (
	// wordShare is the part of a score that comes from shared words; the rest comes from meaning.
	wordShare = 0.4
	// minCosine is how near a tool must be, by the built-in word vectors, to match without a shared word.
	minCosine = 0.3
	// minEmbeddingScore is the same threshold for the scores of an embeddings model.
	minEmbeddingScore = 0.6
)

const noMatch = -math.MaxFloat32

// blend returns the score of every tool, shard after shard, from its words and its meaning.
func blend(shards []*Shard, q query, similarity Similarity) []float32 {
	tools := 0
	for _, shard := range shards {
		tools += len(shard.lengths)
	}
	scores := make([]float32, tools)
	if tools == 0 || len(q.content)+len(q.stop) == 0 {
		return scores
	}
	counts := newStatistics(q)
	counts.add(shards...)
	ranker, rest := newRanker(counts), scores
	for _, shard := range shards {
		ranker.score(shard, rest)
		rest = rest[len(shard.lengths):]
	}

	best := float32(1e-9)
	for _, score := range scores {
		if score > best { // the built-in max checks for NaN, which is slow
			best = score
		}
	}
	perWordScore := wordShare / best
	queryProbe, embedded := q.direction().probe(), embeddingScores(shards, similarity)
	i := 0
	for _, shard := range shards {
		var cosines [bundleSize]float32
		for d := range shard.lengths {
			if d%bundleSize == 0 {
				cosines = queryProbe.cosines(&shard.meanings[d/bundleSize])
			}
			cosine, embeddingScore := cosines[d%bundleSize], float32(0)
			if embedded != nil {
				embeddingScore = embedded[i]
			}
			if scores[i] > 0 || cosine >= minCosine || embeddingScore >= minEmbeddingScore {
				scores[i] = scores[i]*perWordScore + (1-wordShare)*(cosine+embeddingScore)
			} else {
				scores[i] = noMatch
			}
			i++
		}
	}
	return scores
}

// embeddingScores rescales similarities so that every model has the same scale: 1 for the nearest tool, and 0
// for an average tool or one whose similarity is unknown.
func embeddingScores(shards []*Shard, similarity Similarity) []float32 {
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
		// If all tools are equally near, this divides by zero.
		if values[i] = float32((float64(value) - mean) / (nearest - mean)); !isFinite(values[i]) {
			values[i] = 0
		}
	}
	return values
}

func isFinite(x float32) bool { return math.Abs(float64(x)) <= math.MaxFloat32 }
