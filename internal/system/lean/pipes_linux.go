package lean

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
)

// Two processes talk more cheaply through a pair of pipes than through a socket, where each read
// also wakes the writer. One offers the pipes, and the other opens them through /proc.

// Offer is a pair of pipes that another process may take.
type Offer struct {
	// Text tells that process where they are. It is empty if there are none.
	Text      string
	near, far [2]*os.File // each to read, and to write
}

// OfferPipes makes an offer, which must then be settled.
func OfferPipes() (o Offer) {
	if !direct {
		return o
	}
	o.near[0], o.far[1], _ = os.Pipe() // a failure leaves them nil
	o.far[0], o.near[1], _ = os.Pipe()
	if isPolled(o.near[0]) && isPolled(o.near[1]) {
		o.Text = describe(o.far[0]) + " " + describe(o.far[1])
	}
	return o
}

// describe gives a pipe's path, and its identity: in another container, that path is somebody else's.
func describe(pipe *os.File) (text string) {
	raw, _ := pipe.SyscallConn() // it is open
	_ = raw.Control(func(fd uintptr) {
		path := fmt.Sprintf("/proc/%d/fd/%d", os.Getpid(), fd)
		identity, _ := os.Readlink(path)
		text = path + "=" + identity
	})
	return text
}

// Settle returns this process's side if the offer was taken, and else nil.
func (o Offer) Settle(taken bool) io.ReadWriteCloser {
	o.far[0].Close()
	o.far[1].Close()
	if taken && o.Text != "" {
		return newPair(o.near)
	}
	o.near[0].Close()
	o.near[1].Close()
	return nil
}

// TakePipes returns the other side of an offer, or nil if that cannot be had.
func TakePipes(text string) io.ReadWriteCloser {
	toRead, toWrite, _ := strings.Cut(text, " ")
	ends := [2]*os.File{openPipe(toRead, os.O_RDONLY), openPipe(toWrite, os.O_WRONLY)}
	if isPolled(ends[0]) && isPolled(ends[1]) {
		return newPair(ends)
	}
	ends[0].Close()
	ends[1].Close()
	return nil
}

// openPipe gives a descriptor with flags of its own, or nil.
func openPipe(described string, flag int) *os.File {
	path, identity, _ := strings.Cut(described, "=")
	if found, _ := os.Readlink(path); found != identity || !strings.HasPrefix(identity, "pipe:[") || !strings.HasPrefix(path, "/proc/") {
		return nil
	}
	pipe, _ := os.OpenFile(path, flag, 0)
	return pipe
}

type pair struct {
	*stream
	ends [2]*os.File
}

func newPair(ends [2]*os.File) pair { return pair{newStream(ends[0], ends[1], pipeCalls), ends} }

func (p pair) Close() error { return errors.Join(p.ends[0].Close(), p.ends[1].Close()) }
