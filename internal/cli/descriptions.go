package cli

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/toolwell/toolwell/internal/apitypes"
	"github.com/toolwell/toolwell/internal/payload/wording"
	"github.com/toolwell/toolwell/internal/rawjson"
)

func (a *app) descriptionsCommand() *cobra.Command {
	return parent("descriptions", "Have your agent reword tools' descriptions, for you to review",
		a.nextDescriptionsCommand(),
		a.proposalsCommand(false, "review", "Show what proposals would change, and check them; this saves nothing"),
		a.proposalsCommand(true, "apply", "Save the proposals that pass the checks"),
		a.revertDescriptionsCommand())
}

func wordingModeFlag(command *cobra.Command, mode *wording.Mode) {
	command.Flags().TextVar(mode, "mode", wording.Rewrite, "the `mode`: rewrite for clarity, parameters too; or compress, which must shorten")
}

func (a *app) nextDescriptionsCommand() *cobra.Command {
	var query wording.Query
	command := &cobra.Command{
		Use: "next", Short: "Print the tools that need it most, with guidelines, as JSON", Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			batch, err := a.daemon.NextDescriptions(command.Context(), query)
			if err != nil {
				return err
			}
			return writeJSON(rawjson.Marshal(batch))
		},
	}
	wordingModeFlag(command, &query.Mode)
	flags := command.Flags()
	flags.StringVar(&query.Server, "integration", "", "only the tools of this `integration`")
	flags.StringVar(&query.Server, "server", "", "the same as --integration")
	flags.StringVar(&query.Tool, "tool", "", "only the tool at this `path`, reworded or not")
	flags.BoolVar(&query.All, "all", false, "those that are reworded already, too")
	flags.IntVar(&query.Offset, "offset", 0, "pass over this many")
	flags.IntVar(&query.Limit, "limit", 10, "print at most this many, up to 50")
	return command
}

func (a *app) proposalsCommand(apply bool, verb, short string) *cobra.Command {
	var proposals wording.Proposals
	command := &cobra.Command{
		Use: verb + " FILE | -", Short: short, Args: takes(1, 1, "a file of proposals, or - for stdin"),
		Example: `  echo '[{"server":"fs","tool":"read_file","description":"Read a text file."}]' | toolwell descriptions ` + verb + " -",
		RunE: func(command *cobra.Command, args []string) (err error) {
			if proposals.Tools, err = readProposals(args[0]); err != nil {
				return err
			}
			report, err := a.daemon.ReviewDescriptions(command.Context(), proposals, apply)
			if err != nil {
				return err
			}
			return a.show(report, func() string { return describeReview(report, apply) })
		},
	}
	wordingModeFlag(command, &proposals.Mode)
	return command
}

func readProposals(path string) (proposals []rawjson.Value, err error) {
	var text []byte
	if path == "-" {
		text, err = input([]string{path})
	} else {
		text, err = os.ReadFile(path)
	}
	if err != nil {
		return nil, fmt.Errorf("the proposals cannot be read: %w", err)
	}
	list := rawjson.Value(bytes.TrimSpace(bytes.TrimPrefix(text, []byte("\uFEFF"))))
	if err := rawjson.Check(list); err != nil {
		return nil, usagef("the proposals are not valid JSON in UTF-8: %v", err)
	}
	if list.Kind() == '{' {
		list = rawjson.Members(list).Get("tools")
	}
	if list.Kind() != '[' {
		return nil, usagef(`the proposals must be a list of {"server", "tool", "description", "parameters"?}`)
	}
	return rawjson.Elements(list), nil
}

func describeReview(report wording.Report, applied bool) string {
	var text strings.Builder
	line := func(lead, rest string) { fmt.Fprintln(&text, lead+indented(rest)) }
	change := func(c wording.Change) {
		line("    - ", c.Before)
		line("    + ", c.After)
	}
	for _, v := range report.Items {
		line(map[bool]string{true: "✓ ", false: "✗ "}[v.Accepted], strings.TrimPrefix(v.Server+"/"+v.Tool, "/"))
		change(v.Change)
		for _, name := range slices.Sorted(maps.Keys(v.Parameters)) {
			line("    parameter ", name)
			change(v.Parameters[name])
		}
		for _, warning := range v.Warnings {
			line("    ! ", warning)
		}
		for _, fault := range v.Errors {
			line("    rejected: ", fault)
		}
	}
	if applied {
		fmt.Fprintf(&text, "%d saved, %d rejected.", report.Accepted, report.Rejected)
	} else {
		fmt.Fprintf(&text, "%d accepted, %d rejected. Nothing was saved; `toolwell descriptions apply` does that.", report.Accepted, report.Rejected)
	}
	return text.String()
}

func (a *app) revertDescriptionsCommand() *cobra.Command {
	var which apitypes.RevertRequest
	command := &cobra.Command{
		Use: "revert PATH... | --all", Short: "Serve tools with their own descriptions again",
		RunE: func(command *cobra.Command, paths []string) error {
			which.Tools = paths
			if which.All == (len(paths) > 0) {
				return usagef("revert takes the paths of tools, or --all")
			}
			done, err := a.daemon.RevertDescriptions(command.Context(), which)
			if err != nil {
				return err
			}
			return a.done(done, "Reverted %s.", count(len(done.Reverted), "description"))
		},
	}
	command.Flags().BoolVar(&which.All, "all", false, "every tool")
	return command
}
