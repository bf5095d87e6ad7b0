package process

import (
	"bytes"
	"errors"
	"io"
	"os"
	"sync"
	"time"
)

// maxPipeSize is the most that a pipe can hold. More can come only from a writer that escaped.
const maxPipeSize = 1 << 20

// output reads a child's pipe, and after seal a copy of what was left in it.
type output struct {
	pipe *os.File

	mu   sync.Mutex // held while reading, so that seal cannot reorder the bytes
	rest *bytes.Reader
}

func newOutput(pipe *os.File) *output { return &output{pipe: pipe} }

func (o *output) Read(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.rest == nil {
		n, err := o.pipe.Read(p)
		if !errors.Is(err, os.ErrDeadlineExceeded) {
			return n, err
		}
		o.drain()
	}
	return o.rest.Read(p)
}

func (o *output) Close() error {
	if err := o.pipe.Close(); !errors.Is(err, os.ErrClosed) {
		return err
	}
	return nil
}

// seal frees the pipe without losing what it holds, and without waiting for a reader or a writer.
func (o *output) seal() {
	_ = o.pipe.SetReadDeadline(time.Now()) // wakes a blocked Read
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.rest == nil {
		o.drain()
	}
}

func (o *output) drain() {
	rest, _ := io.ReadAll(io.LimitReader(leftover{o.pipe}, maxPipeSize)) // any error is the end
	o.rest = bytes.NewReader(rest)
	_ = o.pipe.Close()
}

// leftover reads what a pipe holds after the tree has ended, without waiting for more.
type leftover struct{ pipe *os.File }
