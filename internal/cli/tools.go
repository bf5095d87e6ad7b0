package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/toolwell/toolwell/internal/apitypes"
	"github.com/toolwell/toolwell/internal/rawjson"
	"github.com/toolwell/toolwell/internal/tool"
)

func (a *app) toolsCommand() *cobra.Command {
	const pageLength = 50
	var filter apitypes.ToolFilter
	var all, hidden, exposed bool
	command := &cobra.Command{
		Use: "tools [WORD...]", Short: "List the tools, or those whose name or description has every word", Args: cobra.ArbitraryArgs,
		RunE: func(command *cobra.Command, words []string) error {
			if !slices.Contains([]tool.Access{"", tool.Read, tool.Write, tool.Unknown}, filter.Access) {
				return usagef("--access is read, write or unknown")
			}
			filter.Words = strings.Join(words, " ")
			if hidden || exposed {
				filter.Enabled = &exposed
			}
			if filter.Limit == 0 && !all && !a.json {
				filter.Limit = pageLength
			}
			page, err := a.daemon.Tools(command.Context(), filter)
			if err != nil {
				return err
			}
			if err := a.show(page.Items, func() string { return toolTable(page.Items) }); err != nil || a.json {
				return err
			}
			end := filter.Offset + len(page.Items)
			if page.Total == 0 {
				say("There are no such tools.")
			} else if end < page.Total {
				say("%d of %d tools. Go on with --offset %d, or see --all.", len(page.Items), page.Total, end)
			}
			return nil
		},
	}
	flags := command.Flags()
	flags.StringVar(&filter.Integration, "integration", "", "only the tools of this `integration`")
	flags.StringVar((*string)(&filter.Access), "access", "", "only those declared as read, write or unknown")
	flags.BoolVar(&hidden, "hidden", false, "only those that agents cannot reach")
	flags.BoolVar(&hidden, "blocked", false, "the same as --hidden")
	flags.BoolVar(&exposed, "exposed", false, "only those that agents can reach")
	flags.IntVar(&filter.Offset, "offset", 0, "skip this many")
	flags.IntVar(&filter.Limit, "limit", 0, "show at most this many (default: 50, or all with --json)")
	flags.BoolVar(&all, "all", false, "show all")
	command.MarkFlagsMutuallyExclusive("hidden", "exposed")
	command.MarkFlagsMutuallyExclusive("blocked", "exposed")
	command.MarkFlagsMutuallyExclusive("limit", "all")
	command.AddCommand(a.blockCommand(false), a.blockCommand(true), a.rulesCommand())
	return command
}

func toolTable(tools []apitypes.ToolStatus) string {
	var rows [][]string
	for _, t := range tools {
		access := string(t.Access)
		if t.BlockedBy != nil {
			access = "hidden: " + *t.BlockedBy
		}
		rows = append(rows, []string{t.Path, access, brief(t.Description)})
	}
	return table(rows)
}

func (a *app) searchCommand() *cobra.Command {
	var query apitypes.SearchQuery
	command := &cobra.Command{
		Use: "search WORD...", Short: "Find tools by what you want done, best first",
		Args: cobra.MinimumNArgs(1),
		RunE: func(command *cobra.Command, words []string) error {
			query.Query = strings.Join(words, " ")
			found, err := a.daemon.Search(command.Context(), query)
			if err != nil {
				return err
			}
			err = a.show(found, func() string {
				var rows [][]string
				for _, hit := range found.Items {
					rows = append(rows, []string{hit.Path, brief(hit.Description)})
				}
				return table(rows)
			})
			switch {
			case a.json:
			case len(found.Notes) > 0:
				say("%s", strings.Join(found.Notes, "\n"))
			case found.Total == 0:
				say("No tool matches. Try other words, or `toolwell tools`.")
			case found.Total > len(found.Items):
				say("%d of %d matches. See more with --limit, and one in full with `toolwell info PATH`.", len(found.Items), found.Total)
			}
			return err
		},
	}
	command.Flags().IntVar(&query.Limit, "limit", 10, "show at most this many, up to 100")
	command.Flags().StringVar(&query.Prefix, "integration", "", "search only this `integration`")
	return command
}

func (a *app) infoCommand() *cobra.Command {
	return &cobra.Command{
		Use: "info PATH", Short: "Print a tool's description, signature and schemas, as JSON", Args: takes(1, 1, "the path of a tool"),
		RunE: func(command *cobra.Command, args []string) error {
			description, err := a.daemon.Describe(command.Context(), args[0])
			if err != nil {
				return err
			}
			return writeJSON(rawjson.Marshal(description))
		},
	}
}
