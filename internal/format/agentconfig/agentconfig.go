// Package agentconfig configures MCP clients to use Toolwell: it prints a snippet for each, or edits the
// client's file.
package agentconfig

import (
	"maps"
	"runtime"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/toolwell/toolwell/internal/apitypes"
	"github.com/toolwell/toolwell/internal/rawjson"
)

// ServerName is what clients call Toolwell.
const ServerName = "toolwell"

// Format is the language of a snippet.
type Format string

// The formats.
const (
	Shell Format = "shell"
	JSON  Format = "json"
	TOML  Format = "toml"
)

// Client is a program that can use Toolwell.
type Client struct {
	ID     string `json:"id"`
	Name   string `json:"name"`
	Format Format `json:"format"`
	// File is the user's config file that a snippet goes into, if there is one.
	File string `json:"file,omitempty"`
	// Key is the member of that file that holds the servers.
	Key string `json:"-"`
	// Then says what to do once the snippet is in place.
	Then string `json:"then"`

	// needsType is set for clients whose entries must name their transport.
	needsType, overHTTP bool
	// folderVariable is the environment variable, if any, that overrides the folder of File.
	folderVariable string
}

func appData() string {
	switch runtime.GOOS {
	case "darwin":
		return "~/Library/Application Support/"
	case "windows":
		return "~/AppData/Roaming/"
	}
	return "~/.config/"
}

// Clients returns the known clients, with the paths of their files on this operating system.
func Clients() []Client {
	return []Client{
		{ID: "claude-code", Name: "Claude Code", Format: Shell, File: "~/.claude.json", Key: "mcpServers", needsType: true, folderVariable: "CLAUDE_CONFIG_DIR",
			Then: "Start Claude Code; `/mcp` shows the connection."},
		{ID: "claude-desktop", Name: "Claude Desktop", Format: JSON, File: appData() + "Claude/claude_desktop_config.json", Key: "mcpServers",
			Then: "Quit Claude Desktop, and start it again."},
		{ID: "cursor", Name: "Cursor", Format: JSON, File: "~/.cursor/mcp.json", Key: "mcpServers", needsType: true, Then: "Restart Cursor."},
		{ID: "vscode", Name: "VS Code", Format: JSON, File: appData() + "Code/User/mcp.json", Key: "servers", needsType: true,
			Then: "Run `MCP: List Servers`, and start toolwell."},
		{ID: "codex", Name: "Codex", Format: TOML, File: "~/.codex/config.toml", Key: "mcp_servers", folderVariable: "CODEX_HOME",
			Then: "Start Codex; `/mcp` shows the connection."},
		{ID: "windsurf", Name: "Windsurf", Format: JSON, File: "~/.codeium/windsurf/mcp_config.json", Key: "mcpServers", Then: "Restart Windsurf."},
		{ID: "gemini-cli", Name: "Gemini CLI", Format: JSON, File: "~/.gemini/settings.json", Key: "mcpServers",
			Then: "Start Gemini CLI; `/mcp` shows the connection."},
		{ID: "http", Name: "Any client, over HTTP", Format: JSON, Key: "mcpServers", needsType: true, overHTTP: true,
			Then: "Keep this token as you would a password. HTTP does not start a personal daemon; `toolwell up` does."},
	}
}

// Entry returns Toolwell's entry for the servers in the client's config, as JSON.
func (c Client) Entry(to Target) rawjson.Value {
	var entry struct {
		Type    string            `json:"type,omitempty"`
		Command string            `json:"command,omitempty"`
		Args    []string          `json:"args,omitempty"`
		Env     map[string]string `json:"env,omitempty"`
		URL     string            `json:"url,omitempty"`
		Headers map[string]string `json:"headers,omitempty"`
	}
	if c.overHTTP {
		entry.Type, entry.URL, entry.Headers = "http", to.url(), map[string]string{"Authorization": "Bearer " + to.Token}
		return rawjson.Marshal(entry)
	}
	entry.Command, entry.Args, entry.Env = to.Command, to.args(), to.Env
	if c.needsType {
		entry.Type = "stdio"
	}
	return rawjson.Marshal(entry)
}

// Snippet returns the command to run, or the text to merge into the client's file.
func (c Client) Snippet(to Target) string {
	switch c.Format {
	case Shell:
		words := []string{"claude", "mcp", "add"}
		for _, name := range slices.Sorted(maps.Keys(to.Env)) {
			words = append(words, "--env", name+"="+to.Env[name]) // --env takes several values, so a flag must separate it from the server's name
		}
		return shellquote.Join(slices.Concat(words, []string{"--scope", "user", ServerName, "--", to.Command}, to.args())...)
	case TOML:
		return strings.TrimSpace(string(table(c.Key, rawjson.Members(c.Entry(to)))))
	}
	servers := rawjson.Object{{Name: ServerName, Value: c.Entry(to)}}
	return string(rawjson.Indent(rawjson.Object{{Name: c.Key, Value: servers.Value()}}.Value()))
}

// Connection returns the client with its snippet, as the API and `connect --json` show it.
func (c Client) Connection(to Target) apitypes.Connection {
	return apitypes.Connection{ID: c.ID, Name: c.Name, Format: string(c.Format), File: c.File, Then: c.Then, Snippet: c.Snippet(to)}
}
