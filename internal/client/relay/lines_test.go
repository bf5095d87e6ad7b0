package relay

import (
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"
)

func TestOnlyWholeLinesThatAreKeptPass(t *testing.T) {
	long := strings.Repeat("x", maxKept+1) + "\n"
	for name, c := range map[string]struct {
		from io.Reader
		want string
	}{
		"at once":           {strings.NewReader("a\ndrop\nb\ncut sho"), "a\nb\n"},
		"byte by byte":      {iotest.OneByteReader(strings.NewReader("a\ndrop\nb\ncut sho")), "a\nb\n"},
		"data with the end": {iotest.DataErrReader(strings.NewReader("drop\na\n")), "a\n"},
		"a long line":       {strings.NewReader("a\n" + long + "drop\nb\n"), "a\n" + long + "b\n"},
	} {
		reader := wholeLines{from: c.from}
		var got []byte
		var err error
		for err == nil {
			var lines []byte
			lines, err = reader.next(func(line []byte) bool { return string(line) != "drop\n" })
			got = append(got, lines...)
		}
		if string(got) != c.want || !errors.Is(err, io.EOF) {
			t.Errorf("%s: got %.40q, then %v", name, got, err)
		}
		if cap(reader.buffer) > maxKept {
			t.Errorf("%s: a buffer of %d bytes was kept", name, cap(reader.buffer))
		}
	}
}
