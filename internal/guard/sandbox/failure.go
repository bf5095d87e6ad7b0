package sandbox

import (
	"fmt"
	"strings"
)

const (
	// snippetFile is the snippet's name in stack traces, also spelled out in js/compile.ts.
	snippetFile = "<snippet>"
	// maxMessage is how many characters of a thrown message are kept.
	maxMessage = 10_000
)

// failure is why a snippet ended, as its author should read it.
type failure struct {
	name    string
	message string
	line    int // 0 if unknown
}

func (f *failure) Error() string {
	text := f.name
	if f.message != "" {
		text += ": " + f.message
	}
	if f.line > 0 {
		text += fmt.Sprintf(" (line %d)", f.line)
	}
	return text
}

// thrown is an exception as the prelude reports it.
type thrown struct{ name, message, stack string }

// explain adds to an exception its line in the snippet, and a hint where the engine gives none.
func (r *run) explain(t thrown) *failure {
	line, source := locate(t.stack, r.code)
	// With no room left for an error object, QuickJS throws null.
	if t.message == "null" && r.vm.FilledHeap() {
		f := r.limits.memoryError()
		f.line = line
		return f
	}
	f := &failure{name: shorten(t.name, 100), message: shorten(t.message, maxMessage), line: line}
	if hint := hintFor(t, source); hint != "" {
		f.message += "; " + hint
	}
	return f
}

// locate returns the number and text of the innermost line of code in a stack trace.
func locate(stack, code string) (line int, source string) {
	_, position, _ := strings.Cut(stack, snippetFile+":")
	if _, err := fmt.Sscanf(position, "%d", &line); err != nil || line < 1 {
		return 0, ""
	}
	lines := strings.Split(strings.TrimRight(code, " \t\r\n"), "\n")
	line = min(line, len(lines)) // a missing bracket is only noticed in the wrapper, after the last line
	return line, lines[line-1]
}

func shorten(s string, n int) string {
	if kept := cut(s, n); len(kept) < len(s) {
		s = kept + "…"
	}
	return strings.ToValidUTF8(s, "\uFFFD")
}

func hintFor(t thrown, source string) string {
	const noModules = "the sandbox has no modules: use plain JavaScript, and find a tool for the rest with tools.search({query})"
	switch t.name {
	case "SyntaxError":
		switch first, _, _ := strings.Cut(strings.TrimSpace(source), " "); first {
		case "import":
			return noModules
		case "export":
			return "the code is the body of an async function: use return instead of export"
		}
	case "RangeError":
		if strings.HasPrefix(t.message, "Maximum call stack") {
			return "look for endless recursion, or use a loop or flatter data"
		}
	case "ReferenceError":
		if strings.HasPrefix(t.message, "could not load module") {
			return noModules
		}
		switch strings.TrimSuffix(t.message, " is not defined") {
		case "require", "module", "exports":
			return noModules
		case "fetch", "XMLHttpRequest", "WebSocket":
			return "the sandbox has no network: find a tool with tools.search({query}) and call that"
		case "process", "Deno", "Bun", "__dirname":
			return "the sandbox has no environment or files: find a tool with tools.search({query}) and call that"
		case "Buffer":
			return "use atob, btoa, TextEncoder and TextDecoder"
		case "Intl":
			return "format with toFixed, toISOString and the like"
		}
	}
	return ""
}
