//go:build unix

package process

import (
	"io"
	"os/exec"
	"syscall"
)

// Detach makes cmd outlive the terminal that starts it.
func Detach(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} }

// Read bypasses the runtime's poller, which would wait for more data when the pipe is empty.
func (l pipeRemainder) Read(p []byte) (n int, err error) {
	raw, err := l.pipe.SyscallConn()
	if err != nil {
		return 0, err
	}
	if raw.Control(func(fd uintptr) { n, err = syscall.Read(int(fd), p) }) != nil || n <= 0 {
		return 0, io.EOF
	}
	return n, err
}
