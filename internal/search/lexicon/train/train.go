package main

import (
	"log"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/toolwell/toolwell/internal/search/lexicon"
)

const (
	epochs             = 6
	batchSize          = 256
	temperature        = 0.08
	learningRate       = 0.1
	initialLength      = 0.1
	initialAccumulator = 10  // Adagrad's starting sum, so that one occurrence of a rare word does not define it
	dropout            = 0.1 // the share of a text's terms that a step leaves out
	firstShare         = 0.6 // how often a group's first text is taken without a draw
)

// trainer learns vectors whose sum for a text is nearer to another text of its group than to the
// other texts of a batch (the InfoNCE loss, with Adagrad).
type trainer struct {
	random    *rand.Rand
	vectors   []lexicon.Vector
	gradients []lexicon.Vector
	history   []float32 // the squares of each row's gradients so far
}

func train(examples []example, terms int, random *rand.Rand) []lexicon.Vector {
	t := trainer{random, make([]lexicon.Vector, terms), make([]lexicon.Vector, terms), make([]float32, terms)}
	for row := range t.vectors {
		for i := range t.vectors[row] {
			t.vectors[row][i] = float32(random.NormFloat64() * initialLength / math.Sqrt(lexicon.Dimensions))
		}
	}
	for epoch := range epochs {
		random.Shuffle(len(examples), func(i, j int) { examples[i], examples[j] = examples[j], examples[i] })
		var loss float64
		for batch := range slices.Chunk(examples, batchSize) {
			loss += t.step(batch)
		}
		log.Printf("epoch %d of %d: loss %.3f", epoch+1, epochs, loss/float64(len(examples)))
	}
	return t.vectors
}

// side is one text of a pair.
type side struct {
	rows           []int
	length         float32
	unit, gradient lexicon.Vector // the gradient is that of the unit vector
}

func (t *trainer) step(batch []example) (loss float64) {
	anchors, candidates := make([]side, len(batch)), make([]side, len(batch))
	for i, e := range batch {
		a, b := t.pair(e)
		anchors[i], candidates[i] = t.embed(a), t.embed(b)
	}
	odds := make([]float64, len(batch))
	for i := range anchors {
		var total float64
		for j := range candidates {
			odds[j] = math.Exp(float64(anchors[i].unit.Dot(&candidates[j].unit)) / temperature)
			total += odds[j]
		}
		loss -= math.Log(odds[i] / total)
		odds[i] -= total
		for j := range candidates {
			anchors[i].gradient.AddScaled(&candidates[j].unit, float32(odds[j]/total))
			candidates[j].gradient.AddScaled(&anchors[i].unit, float32(odds[j]/total))
		}
	}
	t.update(append(anchors, candidates...))
	return loss
}

// pair draws two texts of an example, in either order.
func (t *trainer) pair(e example) (a, b []int) {
	first := 0
	if t.random.Float64() >= firstShare {
		first = t.random.IntN(len(e))
	}
	a, b = e[first], e[(first+1+t.random.IntN(len(e)-1))%len(e)]
	if t.random.IntN(2) == 0 {
		return b, a
	}
	return a, b
}

func (t *trainer) embed(text []int) (s side) {
	for len(s.rows) == 0 {
		s.rows = slices.DeleteFunc(slices.Clone(text), func(int) bool { return t.random.Float64() < dropout })
	}
	var sum lexicon.Vector
	for _, row := range s.rows {
		sum.AddScaled(&t.vectors[row], 1)
	}
	s.length = sum.Length()
	s.unit.AddScaled(&sum, 1/s.length)
	return s
}

func (t *trainer) update(sides []side) {
	var rows []int
	for i := range sides {
		s := &sides[i]
		s.gradient.AddScaled(&s.unit, -s.gradient.Dot(&s.unit)) // Only a change of direction changes a cosine.
		for _, row := range s.rows {
			t.gradients[row].AddScaled(&s.gradient, 1/s.length)
		}
		rows = append(rows, s.rows...)
	}
	slices.Sort(rows)
	for _, row := range slices.Compact(rows) {
		gradient := &t.gradients[row]
		t.history[row] += gradient.Dot(gradient)
		t.vectors[row].AddScaled(gradient, float32(-learningRate/math.Sqrt(float64(initialAccumulator+t.history[row]))))
		*gradient = lexicon.Vector{}
	}
}
