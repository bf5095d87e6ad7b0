package redact

import (
	"encoding/binary"
	"maps"
	"math/bits"
)

// sieve finds the few places where a pattern might begin, however each of its characters is spelt.
// Listing those mixtures for an automaton is not possible, but their runs can be listed. A text is
// only sampled: one run that no pattern has rules out every window that holds it.
type sieve struct {
	window  int // no pattern is shorter
	runs    runSet
	entered map[string]bool       // the patterns whose runs those are
	byFirst map[uint32][]*pattern // by their openings
}

// bitsPerPattern leaves all but a few in a hundred bits clear.
const bitsPerPattern, maxBits = 1 << 15, 1 << 25

// newSieve takes over the runs of an earlier one where it can, since a token's renewal holds up a call.
func newSieve(patterns []*pattern, earlier sieve) sieve {
	if len(patterns) == 0 {
		return sieve{}
	}
	order := bits.Len(uint(min(len(patterns)*bitsPerPattern, maxBits) - 1))
	s := sieve{window: telling, runs: make(runSet, 1<<order/64), entered: map[string]bool{}, byFirst: map[uint32][]*pattern{}}
	for _, p := range patterns {
		s.window = min(s.window, len(p.text))
	}
	if earlier.window == s.window && len(earlier.runs) == len(s.runs) && len(earlier.entered) < 2*len(patterns) {
		copy(s.runs, earlier.runs)
		maps.Copy(s.entered, earlier.entered)
	}
	for _, p := range patterns {
		if !s.entered[p.text] {
			s.entered[p.text] = true
			p.runs(s.window, s.runs.add)
		}
		p.openings(func(opening uint32) {
			if known := s.byFirst[opening]; len(known) == 0 || known[len(known)-1] != p {
				s.byFirst[opening] = append(known, p)
			}
		})
	}
	return s
}

// candidates yields, in order, the places where a pattern might begin, and which might.
func (s *sieve) candidates(text []byte, yield func(int, *pattern) (more bool)) {
	reach := s.window - runLength
	// Those runs from start on that lie before checked are possible.
	for start, checked := 0, 0; s.runs != nil; {
		last := s.runs.next(text, start+reach, reach+1)
		if last < 0 {
			return
		}
		start = last - reach
		at, first := last-1, max(start, checked)
		for at >= first && s.runs.has(runAt(text, at)) {
			at--
		}
		if at < first {
			for _, p := range s.byFirst[runAt(text, start)<<8] {
				if !yield(start, p) {
					return
				}
			}
			at = start
		}
		start, checked = at+1, last+1
	}
}

func runAt(text []byte, at int) uint32 { return fold(binary.LittleEndian.Uint32(text[at:])) }

// runSet has a bit for each hash of a run. Its length is a power of two.
type runSet []uint64

func (s runSet) place(run uint32) (word int, bit uint64) {
	hash := uint64(run) * 0x9E3779B97F4A7C15
	return int(hash>>32) & (len(s) - 1), 1 << (hash >> 58)
}

func (s runSet) add(run uint32) {
	word, bit := s.place(run)
	s[word] |= bit
}

func (s runSet) has(run uint32) bool {
	word, bit := s.place(run)
	return s[word]&bit != 0
}

// next returns the first place, in steps from one on, whose run is in the set, or -1.
func (s runSet) next(text []byte, from, step int) int {
	for at := from; at+runLength <= len(text); at += step {
		if s.has(runAt(text, at)) {
			return at
		}
	}
	return -1
}
