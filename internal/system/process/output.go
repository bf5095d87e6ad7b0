package process

import (
	"bytes"
	"errors"
	"io"
	"os"
	"sync"
	"time"
)

// maxPipeSize is the most that a pipe can hold. More can come only from a process that has left the tree.
const maxPipeSize = 1 << 20

// output reads a child's pipe. After [output.detach] it reads a copy of what was left in the pipe.
type output struct {
	pipe *os.File

	mu   sync.Mutex // held while reading, so that detach cannot reorder the bytes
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

// detach copies what the pipe still holds and closes it, without waiting for a reader or a writer.
func (o *output) detach() {
	_ = o.pipe.SetReadDeadline(time.Now()) // wakes a blocked Read
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.rest == nil {
		o.drain()
	}
}

func (o *output) drain() {
	rest, _ := io.ReadAll(io.LimitReader(pipeRemainder{o.pipe}, maxPipeSize)) // any error is the end
	o.rest = bytes.NewReader(rest)
	_ = o.pipe.Close()
}

// pipeRemainder reads what a pipe holds after the tree has ended, without waiting for more.
type pipeRemainder struct{ pipe *os.File }
