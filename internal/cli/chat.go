package cli

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/toolwell/toolwell/internal/client"
	"github.com/toolwell/toolwell/internal/rawjson"
	"github.com/toolwell/toolwell/internal/system/logbook"
)

func (a *app) chatCommand() *cobra.Command {
	return &cobra.Command{
		Use: "chat NAME [PROMPT]", Short: "Ask the model of an LLMClient, which has its tools",
		Long: "Ask the model of an LLMClient, which has its tools. Without a prompt it reads one from stdin or, at a terminal, holds a conversation.",
		Args: takes(1, -1, "the name of an LLMClient, and a prompt"),
		RunE: func(command *cobra.Command, args []string) error {
			if len(args) == 1 && isTerminal(os.Stdin) {
				return a.converse(command.Context(), args[0])
			} else if len(args) == 1 {
				args = append(args, "-")
			}
			prompt, err := input(args[1:])
			if err != nil {
				return err
			} else if strings.TrimSpace(string(prompt)) == "" {
				return usagef("chat takes a prompt, as an argument or on stdin")
			}
			_, err = a.ask(command.Context(), args[0], []client.Message{{Role: "user", Content: strings.TrimSpace(string(prompt))}})
			return err
		},
	}
}

func (a *app) converse(ctx context.Context, name string) error {
	say("Talking to %s. Ctrl-D ends it.", name)
	typed := make(chan string)
	go func() {
		defer close(typed)
		for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
			typed <- lines.Text()
		}
	}()
	for history := []client.Message(nil); ; {
		fmt.Fprint(os.Stderr, "> ")
		select {
		case <-ctx.Done():
			return nil
		case line, open := <-typed:
			if !open {
				return nil
			} else if strings.TrimSpace(line) == "" {
				continue
			}
			asked := append(history, client.Message{Role: "user", Content: line}) //nolint:gocritic // A turn that fails is not kept.
			if answer, err := a.ask(ctx, name, asked); err != nil {
				say("toolwell: %v", err)
			} else {
				history = append(asked, client.Message{Role: "assistant", Content: answer}) //nolint:gocritic // As above.
			}
		}
	}
}

// ask prints an answer as it comes, and returns it.
func (a *app) ask(ctx context.Context, name string, messages []client.Message) (answer string, err error) {
	var notes []string
	err = a.daemon.Chat(ctx, name, messages, !a.json, func(part rawjson.Value) error {
		reply := rawjson.View(part)
		if a.json {
			answer = reply.Get("choices.0.message.content").Str
			return writeJSON(part)
		}
		for _, note := range reply.Get("toolwell.messages").Array() {
			notes = append(notes, note.Str)
		}
		text := reply.Get("choices.0.delta.content").Str + reply.Get("choices.0.delta.refusal").Str
		answer += text
		if isTerminal(os.Stdout) {
			text = logbook.Printable(text)
		}
		_, err := os.Stdout.WriteString(text)
		return err
	})
	if !a.json && answer != "" && !strings.HasSuffix(answer, "\n") {
		fmt.Println()
	}
	for _, note := range notes {
		say("toolwell: %s", note)
	}
	return answer, err
}
