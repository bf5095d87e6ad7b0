//go:build unix

package mcpwire

import (
	"io"
	"syscall"
	"time"
)

// directWriter returns a function that writes as much as fits without blocking. It returns nil
// unless w is a non-blocking pipe or socket.
func directWriter(w io.Writer) func([]byte) int {
	conn, ok := w.(interface {
		syscall.Conn
		SetWriteDeadline(time.Time) error
	})
	if !ok || conn.SetWriteDeadline(time.Time{}) != nil { // a file without deadlines is in blocking mode
		return nil
	}
	raw, err := conn.SyscallConn()
	if err != nil {
		return nil
	}
	return func(data []byte) (written int) {
		_ = raw.Write(func(fd uintptr) bool { // an ordinary write of the rest reports any failure
			written, _ = syscall.Write(int(fd), data)
			return true
		})
		return max(written, 0)
	}
}
