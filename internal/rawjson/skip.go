package rawjson

import "encoding/binary"

// Finding where a value ends is most of the work of relaying it, so these functions do not validate.
// For text that is not JSON they return a meaningless offset, but never one out of bounds.

func skipSeparators(v Value, at int) int {
	for at < len(v) && (v[at] <= ' ' || v[at] == ',' || v[at] == ':') {
		at++
	}
	return at
}

// valueEnd returns the offset after the value that begins at offset at.
func valueEnd(v Value, at int) int {
	switch v[at] {
	case '"':
		return stringEnd(v, at+1)
	case '{', '[':
	default:
		for at++; at < len(v) && v[at] > ' ' && v[at] != ',' && v[at] != '}' && v[at] != ']'; {
			at++
		}
		return at
	}
	for depth := 0; at < len(v); {
		at++
		switch v[at-1] {
		case '"':
			at = stringEnd(v, at)
		case '{', '[':
			depth++
		case '}', ']':
			depth--
			if depth == 0 {
				return at
			}
		}
	}
	return at
}

// stringEnd returns the place after the quote that closes a string, from a place in it that is not escaped.
// It passes eight bytes at a time where each quote follows a single backslash, as in JSON within JSON.
func stringEnd(v Value, at int) int {
	for at < len(v) {
		var carried uint64
		for ; at+8 <= len(v); at += 8 {
			word := binary.LittleEndian.Uint64(v[at:])
			backslashes := marks(word, '\\')
			escaped := backslashes<<8 | carried
			if marks(word, '"')&^escaped|backslashes&escaped != 0 {
				break
			}
			carried = backslashes >> 56
		}
		if carried != 0 {
			at++
		}
		for end := min(at+8, len(v)); at < end; at++ {
			switch v[at] {
			case '"':
				return at + 1
			case '\\':
				at++
			}
		}
	}
	return len(v)
}

// marks has the top bit set in each byte of a word that equals b.
func marks(word uint64, b byte) uint64 {
	const ones, low = 0x0101010101010101, 0x7f7f7f7f7f7f7f7f
	word ^= ones * uint64(b)
	return ^(word&low + low | word | low)
}
