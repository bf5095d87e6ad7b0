package cli

import (
	"fmt"
	"os"
	"strings"
	"text/tabwriter"

	"golang.org/x/term"

	"github.com/toolwell/toolwell/internal/rawjson"
	"github.com/toolwell/toolwell/internal/system/logbook"
	"github.com/toolwell/toolwell/internal/tool"
)

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

// say prints a message for the user on stderr.
func say(format string, args ...any) {
	fmt.Fprintln(os.Stderr, logbook.Printable(fmt.Sprintf(format, args...)))
}

// write prints data, and ends its last line. A pipe gets every byte as it is. For a terminal, control
// characters are made harmless.
func write(text string) error {
	if text == "" {
		return nil
	}
	if isTerminal(os.Stdout) {
		text = logbook.Printable(strings.ReplaceAll(text, "\r\n", "\n"))
	}
	if !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	_, err := os.Stdout.WriteString(text)
	return err
}

// writeJSON lays JSON out for a terminal, and keeps it compact for a program.
func writeJSON(value rawjson.Value) error {
	if isTerminal(os.Stdout) {
		value = rawjson.Indent(value)
	}
	return write(string(value))
}

// show prints data as JSON with --json, and else prints plain's text.
func (a *app) show(data any, plain func() string) error {
	if a.json {
		return writeJSON(rawjson.Marshal(data))
	}
	return write(plain())
}

// done reports a change: as JSON with --json, and else as a message on stderr.
func (a *app) done(data any, format string, args ...any) error {
	return a.show(data, func() string {
		say(format, args...)
		return ""
	})
}

// table aligns rows, each cell on one line.
func table(rows [][]string) string {
	var text strings.Builder
	aligned := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for i, cell := range row {
			row[i] = logbook.Printable(strings.Join(strings.Fields(cell), " "))
		}
		fmt.Fprintln(aligned, strings.Join(row, "\t"))
	}
	_ = aligned.Flush() // writing to memory cannot fail
	return text.String()
}

func brief(description string) string {
	return tool.Abridge(strings.Join(strings.Fields(description), " "), 70)
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
