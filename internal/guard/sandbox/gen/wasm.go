package main

import (
	"encoding/binary"
	"fmt"
)

// As much of WebAssembly's binary format as the meter needs. The input is pinned by its hash, so
// it is trusted to be well formed.
const (
	headerSize = 8

	customSection   = 0
	typeSection     = 1
	importSection   = 2
	functionSection = 3
	globalSection   = 6
	codeSection     = 10

	noResult     = 0x40
	functionType = 0x60
	typeI32      = 0x7f
	mutable      = 1

	opUnreachable = 0x00
	opLoop        = 0x03
	opIf          = 0x04
	opEnd         = 0x0b
	opCall        = 0x10
	opGlobalGet   = 0x23
	opGlobalSet   = 0x24
	opI32Const    = 0x41
	opI32LeS      = 0x4c
	opI32Sub      = 0x6b
	opI32ShrU     = 0x76
	opPrefix      = 0xfc

	subMemoryCopy = 10
	subMemoryFill = 11
)

type reader struct {
	data []byte
	at   int
}

func (r *reader) done() bool { return r.at == len(r.data) }

func (r *reader) take(n int) []byte {
	r.at += n
	return r.data[r.at-n : r.at]
}

func (r *reader) byte() byte     { return r.take(1)[0] }
func (r *reader) vector() []byte { return r.take(r.number()) }

// number reads a LEB128. It steps over a signed one too, but gets its value wrong.
func (r *reader) number() (n int) {
	for shift := 0; ; shift += 7 {
		b := r.byte()
		n |= int(b&0x7f) << shift
		if b < 0x80 {
			return n
		}
	}
}

// instruction reads an opcode with its immediates.
func (r *reader) instruction() ([]byte, error) {
	start, numbers := r.at, 0
	switch code := r.byte(); {
	case code <= 0x01, code == 0x05, code == opEnd, code == 0x0f, code == 0x1a, code == 0x1b, // plain control
		code >= 0x45 && code <= 0xc4: // arithmetic
	case code >= 0x02 && code <= opIf, code == 0x0c, code == 0x0d, code == opCall, // blocks, branches
		code >= 0x20 && code <= opGlobalSet, // variables
		code >= 0x3f && code <= 0x42:        // memory.size, memory.grow, integer constants
		numbers = 1
	case code == 0x11, code >= 0x28 && code <= 0x3e: // call_indirect, loads, stores
		numbers = 2
	case code == 0x0e: // br_table
		numbers = r.number() + 1
	case code == 0x43: // f32.const
		r.take(4)
	case code == 0x44: // f64.const
		r.take(8)
	case code == opPrefix:
		switch sub := r.number(); {
		case sub <= 7: // saturating truncations
		case sub == subMemoryCopy:
			numbers = 2
		case sub == subMemoryFill:
			numbers = 1
		default:
			return nil, fmt.Errorf("unknown opcode %#x %d", code, sub)
		}
	default:
		return nil, fmt.Errorf("unknown opcode %#x", code)
	}
	for range numbers {
		r.number()
	}
	return r.data[start:r.at], nil
}

// splitSections returns a module's sections by ID, without the custom ones.
func splitSections(wasm []byte) (order []byte, sections map[byte][]byte) {
	sections = map[byte][]byte{}
	for r := (reader{data: wasm, at: headerSize}); !r.done(); {
		id, section := r.byte(), r.vector()
		if id != customSection {
			order, sections[id] = append(order, id), section
		}
	}
	return order, sections
}

func entryCount(section []byte) int { return (&reader{data: section}).number() }

// appendEntry returns a copy of section with one more entry.
func appendEntry(section, entry []byte) []byte {
	r := reader{data: section}
	out := appendNumber(nil, r.number()+1)
	return append(append(out, section[r.at:]...), entry...)
}

func appendNumber(out []byte, n int) []byte {
	return binary.AppendUvarint(out, uint64(n)) //nolint:gosec // counts and indexes are not negative
}

func appendVector(out, data []byte) []byte { return append(appendNumber(out, len(data)), data...) }

func op(code byte, index int) []byte { return appendNumber([]byte{code}, index) }
