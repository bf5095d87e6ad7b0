package redact

import (
	"slices"
	"sync"
	"unicode/utf8"
)

// A run is so many bytes of a text, with the first as the lowest of a uint32.
const runLength = 4

// fold makes a zero of each byte whose low seven bits are at most a space. That spares listing all mixtures of white space.
func fold(run uint32) uint32 {
	const ones = 0x01010101
	return run & (((run | ones*0x80) - ones*(' '+1)) >> 7 & ones * 0xff)
}

// runs yields each run that a pattern's first bytes can be spelt with, folded. Some come twice.
func (p *pattern) runs(bytes int, yield func(uint32)) {
	for at, r := range p.text {
		if at >= bytes {
			return
		}
		for _, tail := range piecesFor(r).tails {
			p.extend(0, 0, tail, at+utf8.RuneLen(r), yield)
		}
		if at > 0 && len(p.text) >= splittable {
			for _, tail := range gapPieces().tails {
				p.extend(0, 0, tail, at, yield)
			}
		}
	}
}

// openings yields the three bytes that a pattern can begin with, as the end of a run. Some come twice.
func (p *pattern) openings(yield func(uint32)) {
	r, size := utf8.DecodeRuneInString(p.text)
	for _, head := range piecesFor(r).heads[runLength-1] {
		p.extend(0, 1, head, size, yield)
	}
}

// extend adds a piece to a run of some length, and completes it in each way that the pattern can go on from a place.
func (p *pattern) extend(run uint32, length int, piece string, at int, yield func(uint32)) {
	for i := range len(piece) {
		run |= uint32(piece[i]) << (8 * (length + i))
	}
	if length += len(piece); length == runLength {
		yield(fold(run))
	} else if at < len(p.text) {
		r, size := utf8.DecodeRuneInString(p.text[at:])
		for _, head := range piecesFor(r).heads[runLength-length] {
			p.extend(run, length, head, at+size, yield)
		}
		if len(p.text) >= splittable {
			for _, head := range gapPieces().heads[runLength-length] {
				p.extend(run, length, head, at, yield)
			}
		}
	}
}

// pieces are the parts of some texts that fit a run, each once.
type pieces struct {
	heads [runLength][]string // from their starts, by how many bytes fit
	tails []string            // from any place
}

func piecesOf(texts []string) *pieces {
	var all pieces
	add := func(to *[]string, text string, room int) {
		if piece := text[:min(len(text), room)]; !slices.Contains(*to, piece) {
			*to = append(*to, piece)
		}
	}
	for _, text := range texts {
		if len(text) == 1 && text[0] < ' ' {
			text = " " // which folds alike
		}
		for room := 1; room < runLength; room++ {
			add(&all.heads[room], text, room)
		}
		for at := range len(text) {
			add(&all.tails, text[at:], runLength)
		}
	}
	return &all
}

var (
	piecesFor = remembered(func(r rune) *pieces { return piecesOf(spellings(r)) })
	gapPieces = sync.OnceValue(func() *pieces { return piecesOf(gaps) })
)
