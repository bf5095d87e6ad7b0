package agentconfig

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/toolwell/toolwell/internal/format/config"
	"github.com/toolwell/toolwell/internal/rawjson"
	"github.com/toolwell/toolwell/internal/system/home"
)

const maxFile = 64 << 20

// Path returns the location of the client's config file for the current user.
func (c Client) Path() string {
	if folder := os.Getenv(c.folderVariable); folder != "" {
		return filepath.Join(folder, filepath.Base(c.File))
	}
	base, _ := os.UserHomeDir()
	rest, isSetting := strings.CutPrefix(c.File, appData())
	if isSetting {
		base, _ = os.UserConfigDir()
	}
	return filepath.Join(base, strings.TrimPrefix(rest, "~/"))
}

// Installed reports whether the folder of the client's config file exists or, if that folder is the user's
// home, whether the file does.
func (c Client) Installed() bool {
	userHome, _ := os.UserHomeDir()
	marker := filepath.Dir(c.Path())
	if marker == userHome {
		marker = c.Path()
	}
	_, err := os.Stat(marker)
	return c.File != "" && err == nil
}

func readText(path string) (original, text []byte, err error) {
	if info, err := os.Stat(path); err == nil && (info.Size() > maxFile || !info.Mode().IsRegular()) {
		return nil, nil, fmt.Errorf("%s is over %d MiB, or not a file: check that it is the config file", path, maxFile>>20)
	}
	if original, err = os.ReadFile(path); err == nil {
		text, err = config.Decode(path, original)
	}
	return original, text, err
}

// Read returns a client's file, in JSON or TOML, as a JSON object. An empty file gives no members.
func Read(path string) (rawjson.Object, error) {
	_, text, err := readText(path)
	if err != nil {
		return nil, err
	}
	return parse(path, text)
}

func parse(path string, text []byte) (_ rawjson.Object, err error) {
	switch {
	case len(bytes.TrimSpace(text)) == 0:
		return nil, nil
	case IsTOML(path):
		text, err = fromTOML(path, text)
	case !rawjson.Valid(text):
		text, err = config.Standardize(path, text)
	}
	if err == nil && rawjson.Value(text).Kind() != '{' {
		err = fmt.Errorf("%s does not hold an object: check that it is the config file", path)
	}
	return rawjson.Members(text), err
}

// Written is what was done to a client's file.
type Written struct {
	Client  string   `json:"client"`
	File    string   `json:"file"`
	Changed bool     `json:"changed"`
	Backup  string   `json:"backup,omitempty"`
	Removed []string `json:"removed"`
}

// Served lists the entries that Toolwell replaces, and the environment variables that their servers need.
type Served struct{ Keys, Variables []string }

// Write adds Toolwell's entry to the client's file, and removes the served entries. The rest of the file is
// left as written.
func (c Client) Write(to Target, served Served) (Written, error) {
	path, remove := c.Path(), served.Keys
	written := Written{Client: c.ID, File: path, Removed: remove}
	original, text, err := readText(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return written, err
	}
	before, err := parse(path, text)
	if err != nil {
		return written, err
	}
	servers := before.Object(c.Key)
	entry, err := c.updatedEntry(before, to, served.Variables)
	if err != nil {
		return written, fmt.Errorf("%s: %w", path, err)
	}
	wanted := rawjson.Canonical(before.With(c.Key, servers.Without(remove...).With(ServerName, entry.Value()).Value()).Value())
	if wanted == rawjson.Canonical(before.Value()) {
		return written, nil
	}

	edit := editJSON
	if c.Format == TOML {
		edit = editTOML
	}
	edited := edit(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), c.Key, entry, remove)
	if after, err := parse(path, edited); err != nil || rawjson.Canonical(after.Value()) != wanted || before.Get(c.Key).Kind() == '[' {
		return written, fmt.Errorf("%s has its %q in a form that cannot be edited safely; merge what `toolwell connect %s` prints yourself", path, c.Key, c.ID)
	}
	if bytes.Contains(text, []byte("\r\n")) {
		edited = bytes.ReplaceAll(edited, []byte("\n"), []byte("\r\n"))
	}
	if original != nil {
		if written.Backup, err = backUp(path, original); err != nil {
			return written, err
		}
	}
	written.Changed = true
	return written, replace(path, edited)
}

func backUp(path string, original []byte) (string, error) {
	file, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+time.Now().Format(".20060102-150405.*.bak"))
	if err != nil {
		return "", err
	}
	_, err = file.Write(original)
	return file.Name(), errors.Join(err, file.Close())
}

// replace follows a symbolic link, such as one into a dotfiles repository. The file may hold keys, so it is
// made readable only by its owner.
func replace(path string, text []byte) error {
	linked, _ := filepath.EvalSymlinks(path)
	return home.WriteFile(cmp.Or(linked, path), text)
}
