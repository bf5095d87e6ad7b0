package cli

import (
	"strings"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/cobra"

	"github.com/toolwell/toolwell/internal/apitypes"
	"github.com/toolwell/toolwell/internal/rawjson"
)

func (a *app) suggestCommand() *cobra.Command {
	var asked apitypes.SuggestRequest
	var run bool
	command := &cobra.Command{
		Use: "suggest REQUEST...", Short: "Print tools that fit a request, with schemas, and a model's draft of the call",
		Example: `  toolwell suggest "read the file /etc/hosts"`,
		Args:    takes(1, -1, "what you want done, in plain words"),
		RunE: func(command *cobra.Command, words []string) error {
			asked.Request = strings.Join(words, " ")
			suggestion, err := a.daemon.Suggest(command.Context(), asked)
			if err != nil {
				return err
			}
			err = writeJSON(rawjson.Marshal(suggestion))
			if run {
				say("Not run: %s.", suggestion.RunBlockedBy)
			}
			if draft := suggestion.Proposal; run && draft != nil {
				say("If it is right, run: toolwell call %s", shellquote.Join(draft.Path, string(draft.Arguments)))
			}
			return err
		},
	}
	command.Flags().IntVar(&asked.Limit, "limit", 5, "show at most this many candidates, up to 20")
	command.Flags().BoolVar(&run, "run", false, "also print the command that would run the draft; it is never run for you")
	return command
}
