//go:build unix

package mcpwire

import (
	"io"
	"syscall"
	"time"
)

// directWriter returns what writes as much to a pipe or socket as fits without waiting, or nil.
func directWriter(w io.Writer) func([]byte) int {
	conn, ok := w.(interface {
		syscall.Conn
		SetWriteDeadline(time.Time) error
	})
	if !ok || conn.SetWriteDeadline(time.Time{}) != nil { // one that has no deadlines blocks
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
