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

// stringEnd returns the offset after a string's closing quote. At must be inside the string, and not inside an escape.
func stringEnd(v Value, at int) int {
	for at < len(v) {
		at = skipPlainText(v, at)
		for end := min(at+16, len(v)); at < end; at++ {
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

// skipPlainText skips the content of a string eight bytes at a time. It stops before a word that has a control
// character, the closing quote, or an escape other than \" and \n, which are common in JSON within JSON.
// Like at, the offset that it returns is never inside an escape.
func skipPlainText(data []byte, at int) int {
	const ones, low, top = 0x0101010101010101, 0x7f7f7f7f7f7f7f7f, 0x8080808080808080
	carried := uint64(0x80) // noBackslash, for the last byte of the word before
	for ; at+8 <= len(data); at += 8 {
		// Each of these masks has the top bit set in the bytes that its name describes.
		word := binary.LittleEndian.Uint64(data[at : at+8])
		seven := word & low
		noBackslash, noQuote, noN := ((seven^ones*'\\')+low)|word, ((seven^ones*'"')+low)|word, ((seven^ones*'n')+low)|word
		noControl, unescaped := (seven+ones*(0x80-' '))|word, noBackslash<<8|carried
		if (unescaped&noQuote|^(unescaped|noQuote&noN))&noControl&top != top {
			break
		}
		carried = noBackslash >> 56
	}
	if carried&0x80 == 0 {
		at--
	}
	return at
}
