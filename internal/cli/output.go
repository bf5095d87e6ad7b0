package cli

import (
	"context"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/toolwell/toolwell/internal/apitypes"
	"github.com/toolwell/toolwell/internal/rawjson"
)

func (a *app) outputCommand() *cobra.Command {
	var full bool
	run := func(ctx context.Context, name string, arguments map[string]any) error {
		outcome, err := a.daemon.Call(ctx, apitypes.CallRequest{Tool: "output/" + name, Arguments: rawjson.Marshal(arguments), Full: full || name == "read"})
		if err != nil {
			return err
		}
		return writeJSON(outcome.Content().Value())
	}
	read := &cobra.Command{
		Use: "read ID [OFFSET] [LENGTH | all]", Short: "Print a page of its text, counted in characters",
		Args: takes(1, 3, "an id, and optionally an offset and a length"),
		RunE: func(command *cobra.Command, args []string) error {
			arguments := map[string]any{"id": args[0]}
			for i, word := range args[1:] {
				name := []string{"offset", "length"}[i]
				if number, err := strconv.Atoi(word); err == nil {
					arguments[name] = number
				} else if word == "all" {
					arguments["all"] = true
				} else {
					return usagef("the %s must be a number, not %q", name, word)
				}
			}
			return run(command.Context(), "read", arguments)
		},
	}
	find := &cobra.Command{
		Use: "find ID TEXT...", Short: "Find a literal text in it", Args: takes(2, -1, "an id and a text"),
		RunE: func(command *cobra.Command, args []string) error {
			return run(command.Context(), "find", map[string]any{"id": args[0], "query": strings.Join(args[1:], " ")})
		},
	}
	var cut shapeFlags
	shape := &cobra.Command{
		Use: "shape ID", Short: "Cut it down with --want, --where and --limit", Args: takes(1, 1, "an id"),
		RunE: func(command *cobra.Command, args []string) error {
			if cut == (shapeFlags{}) {
				return usagef("output shape takes at least one of --want, --where and --limit")
			}
			return run(command.Context(), "shape", map[string]any{"id": args[0], "want": cut.wantValue(), "where": cut.where, "limit": cut.limit})
		},
	}
	cut.register(shape)
	shape.Flags().BoolVar(&full, "full", false, "print all that is kept, however large")
	return parent("output", "Read a large result that was saved", read, find, shape)
}
