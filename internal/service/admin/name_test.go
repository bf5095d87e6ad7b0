package admin

import (
	"strings"
	"testing"

	"github.com/toolwell/toolwell/internal/tool"
)

func TestDefaultName(t *testing.T) {
	for target, want := range map[string]string{
		"npx -y @modelcontextprotocol/server-filesystem /home/me/code": "filesystem",
		"npx -y @playwright/mcp@latest":                                "playwright",
		"npx -y some-mcp-server":                                       "some",
		"uvx --from git+https://example.com/x mcp-server-git==1.2":     "git",
		"uvx fastmcp run https://knowledge.example.com/mcp":            "knowledge",
		"docker run -i --rm -e TOKEN example.com/org/notes-mcp:v1":     "notes",
		"env KEY=value /usr/bin/node /opt/Weather/dist/index.js":       "weather",
		"python3 -m mcp_server_time":                                   "time",
		`C:\Tools\node.exe C:\srv\tickets.js`:                          "tickets",
		"node server.js":                                               "server",
		"./工具":                                                         "server",
		"https://mcp.example.com/mcp":                                  "example",
		"http://127.0.0.1:8000/sse":                                    "local",
	} {
		words := strings.Fields(target)
		endpoint := tool.Endpoint{Command: words[0], Args: words[1:]}
		if strings.HasPrefix(target, "http") {
			endpoint = tool.Endpoint{URL: target}
		}
		if got := defaultName(endpoint); got != want {
			t.Errorf("%s is named %q, not %q", target, got, want)
		}
	}
}

func TestTargetHidesCredentials(t *testing.T) {
	for want, endpoint := range map[string]tool.Endpoint{
		"https://me:[REDACTED]@example.com/mcp?api_key=[REDACTED]&v=2":        {URL: "https://me:p%40ss@example.com/mcp?api_key=k%2B123&v=2"},
		"db postgres://me:[REDACTED]@host/db --token [REDACTED] 'two words'":  {Command: "db", Args: []string{"postgres://me:swordfish@host/db", "--token", "abcd1234", "two words"}},
		"run --api-key=[REDACTED] --verbose true /var/data --token ${SECRET}": {Command: "run", Args: []string{"--api-key=s3cr3t", "--verbose", "true", "/var/data", "--token", "${SECRET}"}, Env: map[string]string{"DEBUG": "true", "DATA": "/var/data"}},
	} {
		if got := displayTarget(endpoint); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}
