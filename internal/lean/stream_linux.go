package lean

import (
	"io"
	"net"
	"os"
	"sync"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Listener applies [Conn] to each connection.
func Listener(inner net.Listener) net.Listener { return listener{inner} }

type listener struct{ net.Listener }

func (l listener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	return Conn(conn), err
}

// Conn returns a connection whose reads and writes wake no other thread.
func Conn(conn net.Conn) net.Conn {
	if inner, ok := conn.(socket); ok && direct {
		return struct {
			shadowed
			*stream
		}{shadowed{inner}, newStream(inner, inner)}
	}
	return conn
}

type socket interface {
	net.Conn
	syscall.Conn
	CloseWrite() error
}

// shadowed lies a level deeper than the stream beside it, whose methods therefore win.
type shadowed struct{ socket }

// Pipe is [Conn] for an end of [os.Pipe].
func Pipe(pipe *os.File) io.ReadWriteCloser {
	if !isPolled(pipe) {
		return pipe
	}
	return struct {
		io.Closer
		*stream
	}{pipe, newStream(pipe, pipe)}
}

// isPolled reports whether a file can be a stream. One that has no deadlines would block.
func isPolled(file *os.File) bool { return direct && file.SetDeadline(time.Time{}) == nil }

// Inherited is [Conn] for standard input or output. Other processes may share that, so restore
// leaves it as it was.
func Inherited(file *os.File) (_ io.ReadWriter, restore func()) {
	info, err := file.Stat()
	if err != nil || !direct || info.Mode()&(os.ModeNamedPipe|os.ModeSocket) == 0 {
		return file, func() {}
	}
	original := file.Fd()
	flags, _ := unix.FcntlInt(original, unix.F_GETFL, 0) // it is open
	second, err := unix.FcntlInt(original, unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return file, func() {}
	}
	_ = unix.SetNonblock(second, true)
	pipe := Pipe(os.NewFile(uintptr(second), file.Name()))
	return pipe, func() {
		pipe.Close()
		_, _ = unix.FcntlInt(original, unix.F_SETFL, flags)
	}
}

// stream reads and writes a descriptor that never blocks. So the runtime need not be told of its
// system calls, each of which would wake the monitor in case it does.
type stream struct{ reading, writing transfer }

func newStream(from, to syscall.Conn) *stream {
	source, _ := from.SyscallConn() // only a nil one has none
	sink, _ := to.SyscallConn()
	s := &stream{
		reading: transfer{name: "read", trap: unix.SYS_READ, whenReady: source.Read},
		writing: transfer{name: "write", trap: unix.SYS_WRITE, whenReady: sink.Write},
	}
	s.reading.attempt, s.writing.attempt = s.reading.call, s.writing.call
	return s
}

func (s *stream) Read(p []byte) (int, error) {
	n, err := s.reading.run(p, true)
	if governor.stir(); n == 0 && err == nil && len(p) > 0 {
		err = io.EOF
	}
	return n, err
}

func (s *stream) Write(p []byte) (int, error) {
	defer governor.stir()
	return s.writing.run(p, true)
}

// TryWrite implements [TryWriter].
func (s *stream) TryWrite(p []byte) int {
	n, _ := s.writing.run(p, false)
	return n
}

// transfer is one direction of a stream. It holds the state of the one that is under way, which spares allocating it.
type transfer struct {
	name      string
	trap      uintptr
	whenReady func(attempt func(fd uintptr) (over bool)) error
	attempt   func(fd uintptr) (over bool)

	mu    sync.Mutex
	data  []byte
	waits bool
	done  int
	errno syscall.Errno
}

func (t *transfer) run(data []byte, waits bool) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.data, t.waits, t.done, t.errno = data, waits, 0, 0
	err := t.whenReady(t.attempt)
	if t.data = nil; err == nil && t.errno != 0 {
		err = &net.OpError{Op: t.name, Err: t.errno}
	}
	return t.done, err
}

// call reads once, or writes until all is written or no more fits.
func (t *transfer) call(fd uintptr) bool {
	for t.done < len(t.data) {
		var n uintptr
		n, _, t.errno = unix.RawSyscall(t.trap, fd, uintptr(unsafe.Pointer(&t.data[t.done])), uintptr(len(t.data)-t.done)) //nolint:gosec // It is the call's own type.
		if t.errno != 0 {
			break
		}
		if t.done += int(n); t.trap == unix.SYS_READ {
			break
		}
	}
	return t.errno != unix.EAGAIN || !t.waits
}
