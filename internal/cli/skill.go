package cli

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/toolwell/toolwell/internal/system/home"
	"github.com/toolwell/toolwell/skills"
)

func (a *app) installSkillCommand() *cobra.Command {
	command := &cobra.Command{Use: "install-skill", Short: "Save the skill that teaches an agent these commands", Args: cobra.NoArgs}
	project := command.Flags().Bool("project", false, "in .claude/skills of this folder, and not of your home")
	path := command.Flags().String("path", "", "in this `folder` of skills")
	force := command.Flags().Bool("force", false, "replace a copy that was edited")
	command.MarkFlagsMutuallyExclusive("project", "path")
	command.RunE = func(*cobra.Command, []string) error {
		userHome, _ := os.UserHomeDir()
		base := cmp.Or(os.Getenv("CLAUDE_CONFIG_DIR"), filepath.Join(userHome, ".claude"))
		if *project {
			base = ".claude"
		}
		folder, err := filepath.Abs(filepath.Join(cmp.Or(*path, filepath.Join(base, "skills")), "toolwell"))
		if err = cmp.Or(err, saveSkill(folder, *force)); err != nil {
			return err
		}
		return a.done(map[string]any{"ok": true, "path": folder}, "Saved the skill in %s.", folder)
	}
	return command
}

// saveSkill stores the checksums of the files that it saves, to tell an old copy from an edited one later.
func saveSkill(folder string, force bool) error {
	const record = ".installed"
	sumOf := func(text []byte) []byte { return fmt.Appendf(nil, "%x\n", sha256.Sum256(text)) }
	installed, _ := os.ReadFile(filepath.Join(folder, record))
	files := map[string][]byte{}
	for _, name := range []string{"SKILL.md", "DESCRIBE.md"} {
		files[name], _ = skills.Files.ReadFile("toolwell/" + name)
		files[record] = append(files[record], sumOf(files[name])...)
		there, err := os.ReadFile(filepath.Join(folder, name))
		if err == nil && !force && !bytes.Equal(there, files[name]) && !bytes.Contains(installed, sumOf(there)) {
			return fmt.Errorf("%s was edited, so nothing was saved; --force replaces it", filepath.Join(folder, name))
		}
	}
	for name, text := range files {
		if err := home.WriteFile(filepath.Join(folder, name), text); err != nil {
			return err
		}
	}
	return nil
}
