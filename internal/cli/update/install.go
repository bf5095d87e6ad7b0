package update

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
)

// Install replaces the program at path with the release's. running is nil, or a daemon to restart; if that daemon
// does not start, the old program is put back.
func (r Release) Install(ctx context.Context, path string, running *Daemon) error {
	program, err := r.program(ctx)
	if err != nil {
		return err
	}
	scratch, err := os.MkdirTemp(filepath.Dir(path), ".toolwell-update")
	if err != nil {
		return fmt.Errorf("%w; update it as it was installed", err)
	}
	defer os.RemoveAll(scratch) // on Windows the old program stays behind, since it is running
	fresh, old := filepath.Join(scratch, "new"+filepath.Ext(path)), filepath.Join(scratch, "old")
	if err := write(fresh, program); err != nil {
		return err
	}
	if output, err := exec.CommandContext(ctx, fresh, "version").Output(); err != nil || strings.TrimSpace(string(output)) != r.Version {
		return errors.New("the release's program does not run here, or is not of its version")
	}
	if running == nil {
		return replace(path, fresh, old)
	}
	return running.upgrade(func() error { return replace(path, fresh, old) }, func() error { return os.Rename(old, path) })
}

// replace moves fresh to path, and keeps what was there as old.
func replace(path, fresh, old string) error {
	backUp := os.Link // so that there is always a program at path
	if runtime.GOOS == "windows" {
		backUp = os.Rename // Windows can move a running program, but not replace it
	}
	if err := backUp(path, old); err != nil {
		return err
	}
	if err := os.Rename(fresh, path); err != nil {
		return errors.Join(err, os.Rename(old, path))
	}
	return nil
}

func write(path string, program []byte) error {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_WRONLY, 0o755) //nolint:gosec // It is a program.
	if err != nil {
		return err
	}
	_, err = file.Write(program)
	return errors.Join(err, file.Sync(), file.Close())
}
