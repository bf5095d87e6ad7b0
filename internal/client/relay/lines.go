package relay

import (
	"bytes"
	"io"
	"slices"
)

// A buffer that has grown past maxKept is not used again.
const minRead, maxKept = 64 << 10, 4 << 20

// wholeLines reads as many lines at once as have arrived, into memory that it reuses.
type wholeLines struct {
	from   io.Reader
	buffer []byte
	given  int
}

// next waits for one line or more, and returns those that are to be kept. They hold until it is called again.
func (w *wholeLines) next(keep func(line []byte) bool) ([]byte, error) {
	rest := w.buffer[w.given:]
	if cap(w.buffer) > maxKept {
		w.buffer = nil
	}
	w.buffer, w.given = append(w.buffer[:0], rest...), 0
	kept := 0
	for w.given == 0 {
		had := len(w.buffer)
		if cap(w.buffer)-had < minRead {
			w.buffer = slices.Grow(w.buffer, had+minRead)
		}
		n, err := w.from.Read(w.buffer[had:cap(w.buffer)])
		if w.buffer = w.buffer[:had+n]; n == 0 && err != nil {
			return nil, err
		}
		for part := range bytes.Lines(w.buffer[had:]) {
			if had += len(part); part[len(part)-1] != '\n' {
				break
			}
			if line := w.buffer[w.given:had]; keep(line) {
				kept += copy(w.buffer[kept:], line)
			}
			w.given = had
		}
	}
	return w.buffer[:kept], nil
}
