package panics

import (
	"log"
	"os"
	"strings"
	"testing"

	"github.com/toolwell/toolwell/internal/tool"
)

func TestAPanicIsAnErrorAndItsValueIsNotLogged(t *testing.T) {
	var logged strings.Builder
	log.SetOutput(&logged)
	defer log.SetOutput(os.Stderr)

	err := func() (err error) {
		defer Recover(&err)
		panic("s3cret")
	}()
	if err == nil || tool.AsError(err).Code != tool.Internal {
		t.Errorf("the error is %v", err)
	}
	if text := logged.String(); strings.Contains(text, "s3cret") || !strings.Contains(text, "panics_test.go") {
		t.Errorf("the log has: %s", text)
	}
}
