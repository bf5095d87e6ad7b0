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
		}{shadowed{inner}, newStream(inner, inner, socketCalls)}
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
	}{pipe, newStream(pipe, pipe, pipeCalls)}
}

// isPolled reports whether a file can be a stream. One that has no deadlines would block.
func isPolled(file *os.File) bool { return direct && file.SetDeadline(time.Time{}) == nil }

// Inherited is [Conn] for standard input or output. Other processes may share that, and with it the
// flag that keeps it from blocking. So it neither leaves that flag set, nor relies on it.
func Inherited(file *os.File) io.ReadWriter {
	info, err := file.Stat()
	if err != nil || !direct {
		return file
	}
	original := file.Fd()
	flags, _ := unix.FcntlInt(original, unix.F_GETFL, 0) // it is open
	if own := openPipe(describe(file), flags&unix.O_ACCMODE); own != nil {
		return Pipe(own)
	} else if info.Mode()&os.ModeSocket == 0 {
		return file
	}
	// A socket cannot be opened again. Go looks at the flag once, to decide whether to poll it.
	second, err := unix.FcntlInt(original, unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return file
	}
	_ = unix.SetNonblock(second, true)
	own := os.NewFile(uintptr(second), file.Name())
	if _, _ = unix.FcntlInt(original, unix.F_SETFL, flags); !isPolled(own) {
		return own
	}
	return newStream(own, own, socketCalls)
}

// stream reads and writes with system calls that never block. So the runtime need not be told of
// them, each of which would wake the monitor in case it does.
type stream struct{ reading, writing transfer }

// calls are those to read and to write. A socket's are told not to wait; a pipe must have been opened so.
type calls struct{ read, write uintptr }

var socketCalls, pipeCalls = calls{unix.SYS_RECVFROM, unix.SYS_SENDTO}, calls{unix.SYS_READ, unix.SYS_WRITE}

func newStream(from, to syscall.Conn, by calls) *stream {
	source, _ := from.SyscallConn() // only a nil one has none
	sink, _ := to.SyscallConn()
	s := &stream{
		reading: transfer{name: "read", trap: by.read, whenReady: source.Read},
		writing: transfer{name: "write", trap: by.write, whenReady: sink.Write, whole: true},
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
	whole     bool // it goes on until all is done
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

func (t *transfer) call(fd uintptr) (over bool) {
	for t.done < len(t.data) {
		var n uintptr
		n, _, t.errno = unix.RawSyscall6(t.trap, fd, uintptr(unsafe.Pointer(&t.data[t.done])), uintptr(len(t.data)-t.done), unix.MSG_DONTWAIT, 0, 0) //nolint:gosec // It is the call's own type.
		if t.errno != 0 {
			break
		}
		if t.done += int(n); !t.whole {
			break
		}
	}
	return t.errno != unix.EAGAIN || !t.waits
}
