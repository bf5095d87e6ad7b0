// Package lean fits Go's runtime to a relay. A small call is some twenty microseconds of work, and
// by default several times that of threads which wake one another to look for more.
//
// It changes nothing until [Serve] or [Relay] is called, and outside Linux only the pace of the collector.
package lean

import "runtime"

// Processors is how many the process has when it is busy.
var Processors = runtime.GOMAXPROCS(0)

// TryWriter can write without waiting.
type TryWriter interface {
	// TryWrite writes what fits. Only an ordinary write reports a failure.
	TryWrite(p []byte) (written int)
}
