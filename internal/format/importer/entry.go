package importer

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/toolwell/toolwell/internal/format/config"
	"github.com/toolwell/toolwell/internal/rawjson"
)

var (
	bareVariable   = regexp.MustCompile(`\$([A-Za-z_]\w*)`)
	clientVariable = regexp.MustCompile(`\$\{((input|file|config|command):[^}]*|workspaceFolder\w*)\}`)
	placeInFile    = regexp.MustCompile(`(?m)^.*?:1: mcpServers\.`)
)

// readEntry parses an entry as a config file of its own, so that a fault in it does not fail the other
// entries.
func (s source) readEntry(entry rawjson.Member, top rawjson.Object) Server {
	server := Server{Key: entry.Name, From: []string{s.name}}
	server.Name = entry.Name
	fields := s.translate(rawjson.Members(entry.Value))
	alone := rawjson.Object{{Name: "mcpServers", Value: rawjson.Object{{Name: entry.Name, Value: fields.Value()}}.Value()}}
	for _, shared := range []string{"excludeTools", "defaultTimeout", "inheritEnv"} {
		if s.client == "" { // in a client's file these keys mean something else
			alone = alone.With(shared, top.Get(shared))
		}
	}
	file, err := config.Parse(s.path, []byte(strings.NewReplacer("\n", " ", "\r", " ").Replace(string(alone.Value()))))
	if err != nil {
		server.Skip, _, _ = strings.Cut(placeInFile.ReplaceAllString(err.Error(), ""), "\n")
		return server
	}
	server.Integration = file.Integrations[0]
	// A server with the argument "." works on its agent's folder, so each agent needs its own process.
	server.PerClient = server.PerClient || server.Endpoint.Dir == "" && slices.ContainsFunc(server.Endpoint.Args, func(arg string) bool { return arg != "" && filepath.Clean(arg) == "." })
	for _, list := range []string{"includeTools", "enabled_tools"} {
		if server.AllowedTools = append(server.AllowedTools, rawjson.Texts(fields.Get(list))...); fields.Get(list).Kind() == '[' && server.AllowedTools == nil {
			server.Enabled = false
		}
	}
	for _, name := range slices.Concat(rawjson.Texts(fields.Get("disabledTools")), rawjson.Texts(fields.Get("disabled_tools"))) {
		server.ExcludeTools = append(server.ExcludeTools, server.Name+"__"+name)
	}
	allowed := top.Object("mcp").Get("allowed")
	switch own := clientVariable.Find(entry.Value); {
	case !server.Enabled || slices.Contains(rawjson.Texts(top.Object("mcp").Get("excluded")), entry.Name) || allowed != nil && !slices.Contains(rawjson.Texts(allowed), entry.Name):
		server.Skip = "it is switched off there"
	case own != nil:
		server.Skip = fmt.Sprintf("only its client can fill in %s; add it with `toolwell add`", own)
	case fields.Get("envFile") != nil:
		server.Skip = "its envFile is not read; add it with `toolwell add --env`"
	case launches(server.Endpoint, "mcpmaster") || launches(server.Endpoint, "mcp-compression-proxy"):
		server.Skip = "it is a gateway, whose own servers are imported instead; take it out of the client yourself"
	case launches(server.Endpoint, "mcp-dynamic-proxy"):
		server.Skip = "it is a gateway; `toolwell import " + server.Endpoint.Env["MCP_CONFIG_PATH"] + "` takes over its servers"
	}
	return server
}

// translate rewrites a client's own dialect into the fields that package config reads.
func (s source) translate(fields rawjson.Object) rawjson.Object {
	rewrite := func(change func(string) string) {
		fields = rawjson.Members(rawjson.Value(change(string(fields.Value()))))
	}
	if fields.Get("httpUrl") != nil {
		fields = fields.With("url", fields.Get("httpUrl")).Without("httpUrl")
	}
	switch s.client {
	case "gemini-cli":
		rewrite(func(text string) string { return bareVariable.ReplaceAllString(text, "$${$1}") })
		if milliseconds := fields.Get("timeout"); milliseconds.Kind() == '0' {
			fields = fields.With("timeout", rawjson.String(string(milliseconds)+"ms"))
		}
	case "claude-desktop":
		rewrite(config.Literal)
	case "codex":
		rewrite(config.Literal)
		headers := fields.Object("http_headers")
		for _, header := range fields.Object("env_http_headers") {
			headers = headers.With(header.Name, rawjson.String("${"+rawjson.Text(header.Value)+"}"))
		}
		if variable := fields.Text("bearer_token_env_var"); variable != "" {
			headers = headers.With("Authorization", rawjson.String("Bearer ${"+variable+"}"))
		}
		fields = fields.With("headers", headers.ValueOrNil()).With("inheritEnv", fields.Get("env_vars")).With("timeout", fields.Get("tool_timeout_sec"))
	default:
		rewrite(strings.NewReplacer("${userHome}", "${HOME}").Replace)
	}
	return fields
}
