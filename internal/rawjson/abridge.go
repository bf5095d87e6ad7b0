package rawjson

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
)

// A large result is mostly one string, which the decoder would check a byte at a time. So the inside of
// a long string that is plainly sound is taken out first. The decoder judges all else, and every fault.

const (
	longString = 1 << 10
	// maxStrings is how many are looked at: in a text of many short ones there is nothing to gain.
	maxStrings = 256
)

// cut says that so many bytes were taken out at a place of the abridged text.
type cut struct{ at, size int }

// abridge returns a text that is valid if and only if data is.
func abridge(data []byte) (abridged []byte, cuts []cut) {
	copied := 0
	for at, count := 0, 0; len(data)-at > longString && count < maxStrings; count++ {
		start := at + bytes.IndexByte(data[at:], '"') + 1
		end := soundEnd(data, start)
		if start == at || end < 0 {
			break
		}
		if at = end + 1; end-start >= longString {
			abridged = append(abridged, data[copied:start]...)
			cuts, copied = append(cuts, cut{len(abridged), end - start}), end
		}
	}
	if cuts == nil {
		return data, nil
	}
	return append(abridged, data[copied:]...), cuts
}

// soundEnd returns the place of the quote that closes a string, or -1 if it has none or has a fault.
func soundEnd(data []byte, at int) int {
	for at < len(data) {
		at = skipUsual(data, at)
		for end := min(at+16, len(data)); at < end; {
			switch rest := data[at:]; {
			case rest[0] == '"':
				return at
			case rest[0] >= ' ' && rest[0] != '\\':
				at++
			case rest[0] == '\\' && len(rest) >= 2 && bytes.IndexByte([]byte(`"\/bfnrt`), rest[1]) >= 0:
				at += 2
			case rest[0] == '\\' && len(rest) >= 6 && rest[1] == 'u' && isHex(rest[2:6]):
				at += 6
			default:
				return -1
			}
		}
	}
	return -1
}

func isHex(digits []byte) bool {
	var unit [2]byte
	_, err := hex.Decode(unit[:], digits)
	return err == nil
}

// skipUsual passes eight bytes at a time that have no control character, and no quote or backslash but
// in \" and \n. It does not stop inside an escape.
func skipUsual(data []byte, at int) int {
	const ones, low, top = 0x0101010101010101, 0x7f7f7f7f7f7f7f7f, 0x8080808080808080
	carried := uint64(0x80)
	for ; at+8 <= len(data); at += 8 {
		// Each name stands for the top bits of those bytes that it describes.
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
