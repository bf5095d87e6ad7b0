package home

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
)

const socketName = "daemon.sock"

// Socket is the daemon's listener.
type Socket struct {
	net.Listener
	home Home
	file os.FileInfo
}

// Listen opens the daemon's socket, and notes this process's pid beside it. The caller must hold the lock, since any
// old socket is removed.
func (h Home) Listen() (*Socket, error) {
	_ = os.Remove(h.path(socketName))
	var listener *net.UnixListener
	err := h.withSocketPath(func(path string) (err error) {
		listener, err = net.ListenUnix("unix", &net.UnixAddr{Name: path, Net: "unix"})
		return err
	})
	if err != nil {
		return nil, err
	}
	listener.SetUnlinkOnClose(false)
	file, err := os.Stat(h.path(socketName))
	if err == nil {
		err = os.Chmod(h.path(socketName), 0o600)
	}
	if err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	_ = os.WriteFile(h.path(pidName), fmt.Appendln(nil, os.Getpid()), 0o600) // on a full disk, the daemon runs without it
	return &Socket{listener, h, file}, nil
}

// Check returns an error if the socket's file has been removed or replaced, so that no client can connect.
func (s *Socket) Check() error {
	_, err := Unmoved(s.home.path(socketName), s.file)
	return err
}

// RemoveSocket removes the socket's file and the pid. The caller must hold the lock.
func (h Home) RemoveSocket() {
	_ = os.Remove(h.path(socketName))
	_ = os.Remove(h.path(pidName))
}

// Dial connects to the daemon's socket.
func (h Home) Dial(ctx context.Context) (conn net.Conn, err error) {
	err = h.withSocketPath(func(path string) error {
		conn, err = new(net.Dialer).DialContext(ctx, "unix", path)
		return err
	})
	return conn, err
}

// withSocketPath calls use with a path to the socket. A socket's address is limited to about 100 bytes,
// so a longer path goes through a temporary symlink.
func (h Home) withSocketPath(use func(path string) error) error {
	const maxAddress = 100
	if path := h.path(socketName); len(path) <= maxAddress {
		return use(path)
	}
	dir, err := os.MkdirTemp("", "toolwell")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	link := filepath.Join(dir, "h")
	if err := os.Symlink(string(h), link); err != nil {
		return err
	}
	return use(filepath.Join(link, socketName))
}
