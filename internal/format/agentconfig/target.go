package agentconfig

import (
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/toolwell/toolwell/internal/system/home"
	"github.com/toolwell/toolwell/internal/tool"
)

// Target is the Toolwell that a client is to reach, and what it is to see there.
type Target struct {
	// Command and Env start it over stdio.
	Command string
	Env     map[string]string
	// Endpoint and Token reach it over HTTP.
	Endpoint, Token string

	// Mode, unless empty, overrides the setting.
	Mode     tool.Mode
	ReadOnly bool
}

// YourToken stands in a snippet for a token that is not known.
const YourToken = "YOUR_TOKEN"

// ThisProgram returns a target that starts the running program with its home. The command is an
// absolute path, since a desktop client has no shell's PATH.
func ThisProgram() (Target, error) {
	self, err := os.Executable()
	if err != nil {
		return Target{}, err
	}
	// A link on the PATH outlasts an upgrade that moves the file behind it.
	if linked, err := exec.LookPath("toolwell"); err == nil && filepath.IsAbs(linked) && sameFile(linked, self) {
		self = linked
	}
	h, err := home.Find()
	to := Target{Command: self}
	if user, _ := os.UserHomeDir(); string(h) != filepath.Join(user, ".toolwell") {
		to.Env = map[string]string{"TOOLWELL_HOME": string(h)}
	}
	return to, err
}

func sameFile(a, b string) bool {
	one, _ := os.Stat(a)
	other, _ := os.Stat(b)
	return os.SameFile(one, other)
}

func (t Target) args() []string {
	args := []string{"mcp"}
	if t.Mode != "" {
		args = append(args, "--mode", string(t.Mode))
	}
	if t.ReadOnly {
		args = append(args, "--read-only")
	}
	return args
}

func (t Target) url() string {
	query := url.Values{}
	if t.Mode != "" {
		query.Set("mode", string(t.Mode))
	}
	if t.ReadOnly {
		query.Set("read-only", "1")
	}
	return strings.TrimSuffix(t.Endpoint+"?"+query.Encode(), "?")
}
