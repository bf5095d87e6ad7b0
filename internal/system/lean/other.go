//go:build !linux

package lean

import (
	"io"
	"net"
	"os"
)

// These are described where they do something, on Linux.

func Serve()                                      {}
func Relay()                                      {}
func Widen()                                      {}
func Conn(conn net.Conn) net.Conn                 { return conn }
func Listener(listener net.Listener) net.Listener { return listener }
func Pipe(pipe *os.File) io.ReadWriteCloser       { return pipe }
func Inherited(file *os.File) io.ReadWriter       { return file }

type Offer struct{ Text string }

func OfferPipes() Offer                      { return Offer{} }
func (Offer) Settle(bool) io.ReadWriteCloser { return nil }
func TakePipes(string) io.ReadWriteCloser    { return nil }
