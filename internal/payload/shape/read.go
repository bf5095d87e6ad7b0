package shape

import (
	"fmt"
	"unicode/utf8"
)

// DefaultLength is how many characters a page has unless the caller says otherwise.
const DefaultLength = 10_000

// Page is a stretch of an output's text. Offsets count characters from 0.
type Page struct {
	ID         string `json:"id"`
	Content    string `json:"content"`
	Offset     int    `json:"offset"`
	NextOffset int    `json:"nextOffset"`
	TotalChars int    `json:"totalChars"`
	EOF        bool   `json:"eof"`
}

// Read returns length characters of text from offset on. A length of 0 means [DefaultLength], and
// a negative one all the rest. An offset past the end gives an empty last page.
func Read(id, text string, offset, length int) (Page, error) {
	if offset < 0 {
		return Page{}, fmt.Errorf("offset is %d: it counts characters from the start, so use 0 or more", offset)
	}
	total := utf8.RuneCountInString(text)
	offset = min(offset, total)
	if length == 0 {
		length = DefaultLength
	}
	if length < 0 || length > total-offset {
		length = total - offset
	}
	content := firstChars(text[len(firstChars(text, offset)):], length)
	next := offset + length
	return Page{ID: id, Content: content, Offset: offset, NextOffset: next, TotalChars: total, EOF: next == total}, nil
}

func firstChars(text string, n int) string {
	for i := range text {
		n--
		if n < 0 {
			return text[:i]
		}
	}
	return text
}

func lastChars(text string, n int) string {
	start := len(text)
	for ; n > 0 && start > 0; n-- {
		_, size := utf8.DecodeLastRuneInString(text[:start])
		start -= size
	}
	return text[start:]
}
