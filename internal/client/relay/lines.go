package relay

import (
	"bytes"
	"io"

	"github.com/toolwell/toolwell/internal/protocol/mcpwire"
)

const (
	// readSize is more than a socket holds, so that one read empties it.
	readSize = 256 << 10
	// A buffer that has grown past maxKept is not used again.
	maxKept = 4 << 20
)

// wholeLines reads as many lines at once as have arrived, into memory that it reuses.
type wholeLines struct {
	from     io.Reader
	buffer   []byte
	consumed int // how much of buffer the last call of next has dealt with
}

// next waits for one line or more, and returns those that keep accepts. They are valid until the next call.
func (w *wholeLines) next(keep func(line []byte) bool) ([]byte, error) {
	rest := w.buffer[w.consumed:]
	if cap(w.buffer) > maxKept {
		w.buffer = nil
	}
	w.buffer, w.consumed = append(w.buffer[:0], rest...), 0
	kept := 0
	for w.consumed == 0 {
		had := len(w.buffer)
		var err error
		w.buffer, err = mcpwire.AppendRead(w.buffer, w.from, readSize)
		if err != nil && len(w.buffer) == had {
			return nil, err
		}
		for part := range bytes.Lines(w.buffer[had:]) {
			had += len(part)
			if part[len(part)-1] != '\n' {
				break
			}
			if line := w.buffer[w.consumed:had]; keep(line) {
				kept += copy(w.buffer[kept:], line)
			}
			w.consumed = had
		}
	}
	return w.buffer[:kept], nil
}
