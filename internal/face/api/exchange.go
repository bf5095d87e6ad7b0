package api

import (
	"net/http"

	"github.com/toolwell/toolwell/internal/tool"
)

// exchange is one request, from a caller that has been let in.
type exchange struct {
	w http.ResponseWriter
	*http.Request
	host   *Host
	caller *tool.Caller
	local  bool // it came over the socket
	// closing is closed when its streams are to end. It may be nil.
	closing <-chan struct{}
	// subject is where a handler says what it changes.
	subject *subject
}

// subject is what a change was made to. It never holds a secret.
type subject struct {
	integration, detail string
	// failure is set by a handler that has told its client of one in a reply of its own.
	failure error
	// unchanged is set if none was asked for after all.
	unchanged bool
}
