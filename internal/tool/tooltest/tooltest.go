// Package tooltest has assertions on the errors of package tool.
package tooltest

import (
	"fmt"
	"strings"
	"testing"

	"github.com/toolwell/toolwell/internal/tool"
)

// WantError ends the test unless err has the code and contains the text.
func WantError(t *testing.T, err error, code tool.Code, text string) {
	t.Helper()
	if err == nil || tool.AsError(err).Code != code || !strings.Contains(err.Error(), text) {
		t.Fatalf("got the error %q (%T), want %s with %q", fmt.Sprint(err), err, code, text)
	}
}
