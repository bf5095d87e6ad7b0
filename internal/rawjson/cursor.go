package rawjson

import (
	"bytes"
	"iter"
)

// Cursor reads the elements of an array one at a time, for an array too long to collect. The zero Cursor has none.
type Cursor struct{ rest Value }

// NewCursor starts at the first element of an array. Any other value has no elements.
func NewCursor(v Value) Cursor {
	if v.Kind() != '[' {
		return Cursor{}
	}
	return Cursor{v[bytes.IndexByte(v, '[')+1:]}
}

// Next returns the next element, or nil after the last.
func (c *Cursor) Next() Value {
	at := skipSeparators(c.rest, 0)
	if at >= len(c.rest) || c.rest[at] == ']' {
		return nil
	}
	end := valueEnd(c.rest, at)
	element := c.rest[at:end:end]
	c.rest = c.rest[end:]
	return element
}

// EachMember yields the members of an object without collecting them. Any other value has none.
func EachMember(v Value) iter.Seq[Member] {
	return func(yield func(Member) bool) {
		if v.Kind() != '{' {
			return
		}
		for at := skipSeparators(v, bytes.IndexByte(v, '{')+1); at < len(v) && v[at] == '"'; {
			nameEnd := stringEnd(v, at+1)
			start := skipSeparators(v, nameEnd)
			if start == len(v) {
				return
			}
			end := valueEnd(v, start)
			if !yield(Member{Name: Text(v[at:nameEnd]), Value: v[start:end:end], spelling: v[at:nameEnd:nameEnd]}) {
				return
			}
			at = skipSeparators(v, end)
		}
	}
}
