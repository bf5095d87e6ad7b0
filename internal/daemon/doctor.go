package daemon

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"

	"github.com/kballard/go-shellquote"

	"github.com/toolwell/toolwell/internal/apitypes"
	"github.com/toolwell/toolwell/internal/format/config"
	"github.com/toolwell/toolwell/internal/service/admin"
	"github.com/toolwell/toolwell/internal/state/credential"
	"github.com/toolwell/toolwell/internal/system/home"
	"github.com/toolwell/toolwell/internal/tool"
)

// These checks need no daemon, so they still work when none will start.

// ExamineHome checks that the home can be written to, and is closed to other users.
func ExamineHome(h home.Home) []apitypes.Finding {
	f := apitypes.Finding{Check: "home", Subject: string(h)}
	if _, err := os.Stat(string(h)); errors.Is(err, fs.ErrNotExist) {
		return []apitypes.Finding{f.Fine("it is made at first use")}
	}
	probe, err := os.CreateTemp(string(h), ".doctor-*")
	if err == nil {
		_, err = probe.WriteString("room for this?")
		err = errors.Join(err, probe.Close(), os.Remove(probe.Name()))
	}
	if err != nil {
		return []apitypes.Finding{f.Fail("it cannot be written to: "+err.Error(), "make it a folder that you own, on a disk with room, or set TOOLWELL_HOME to another")}
	}
	var found []apitypes.Finding
	for _, path := range []string{string(h), h.Key(), h.Database()} {
		// Windows keeps its permissions elsewhere.
		if info, err := os.Stat(path); err == nil && info.Mode().Perm()&0o077 != 0 && runtime.GOOS != "windows" {
			found = append(found, f.Warn(fmt.Sprintf("%s is open to other users (mode %o)", filepath.Base(path), info.Mode().Perm()), "chmod go-rwx "+shellquote.Join(path)))
		}
	}
	if found == nil {
		found = append(found, f.Fine("it is writable, and closed to other users"))
	}
	return found
}

// ExamineKey checks that a daemon started from here would find the key that a running one uses.
func ExamineKey(h home.Home, probe apitypes.KeyProbe) apitypes.Finding {
	f := apitypes.Finding{Check: "key", Subject: h.Key()}
	if os.Getenv("TOOLWELL_KEY") != "" {
		f.Subject = "TOOLWELL_KEY"
	} else if probe.FromVariable {
		return f.Warn("the daemon has its key from TOOLWELL_KEY, which is not set here", "set it wherever a command may start the daemon")
	}
	const fix = "before the daemon stops, restore the key that it started with, in that file or in TOOLWELL_KEY"
	key, err := credential.LoadKey(h.Key(), true)
	if err != nil {
		return f.Fail(err.Error(), fix)
	}
	if !admin.Opens(probe, key) {
		return f.Fail("it is not the key that the daemon is using, so the next start from here would fail", fix)
	}
	return f.Fine("it opens what is stored")
}

// ExamineConfig reads a config file, and reaches its servers as [ServeConfig] would.
func ExamineConfig(ctx context.Context, h home.Home, path string) []apitypes.Finding {
	f := apitypes.Finding{Check: "config", Subject: path}
	file, err := config.Load(path)
	if err != nil {
		return []apitypes.Finding{f.Fail(err.Error(), "correct the file, or name another with --config or MCP_CONFIG_PATH")}
	}
	found := []apitypes.Finding{f.Fine(fmt.Sprintf("it is valid; servers: %d", len(file.Integrations)))}
	for _, warning := range file.Warnings {
		found = append(found, f.Warn(warning, "correct or remove that"))
	}
	servers, err := examineServers(ctx, h, path, file)
	if err != nil {
		return append(found, f.Fail("its servers could not be checked: "+err.Error(), "mend that, and run `toolwell doctor` again"))
	}
	return append(found, servers...)
}

func examineServers(ctx context.Context, h home.Home, path string, file config.File) ([]apitypes.Finding, error) {
	caller, err := configCaller(Config{Path: path})
	if err != nil {
		return nil, err
	}
	w, closeAll, err := openScratch(ctx, h, func(_, _ string) {}) // a failure quotes what its server printed
	if err != nil {
		return nil, err
	}
	defer closeAll()
	if err := w.Admin.Replace(ctx, file.Integrations, func(tool.Integration) *tool.Listing { return nil }); err != nil {
		return nil, err
	}
	return w.Admin.Examine(ctx, caller, path), nil
}
