// Package panics turns a panic into the failure of one call, change or connection. One daemon serves
// every agent, so a bug that one of them meets must not end it.
package panics

import (
	"fmt"
	"log"
	"runtime"
	"runtime/debug"

	"github.com/toolwell/toolwell/internal/tool"
)

// Recover stops a panic and sets *err. It must be deferred.
func Recover(err *error) {
	if value := recover(); value != nil {
		*err = report(value)
	}
}

// Handle stops a panic and passes its error to fail. It must be deferred.
func Handle(fail func(err error)) {
	if value := recover(); value != nil {
		fail(report(value))
	}
}

// Log stops a panic in background work that nobody waits for. It must be deferred.
func Log() {
	if value := recover(); value != nil {
		_ = report(value)
	}
}

// report writes the stack to standard error, which is the daemon's log.
func report(value any) error {
	cause := fmt.Sprintf("a value of type %T", value) // the value itself may hold a secret
	if failure, ok := value.(runtime.Error); ok {
		cause = failure.Error()
	}
	log.Printf("panic: %s\n%s", cause, debug.Stack())
	return tool.Errorf(tool.Internal, "a bug in Toolwell ended this request, which may have run; `toolwell logs` has the details to report")
}
