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

// Install puts the release's program at a path, and then calls start. If that fails, the old one is put back.
func (r Release) Install(ctx context.Context, path string, start func() error) error {
	program, err := r.program(ctx)
	if err != nil {
		return err
	}
	scratch, err := os.MkdirTemp(filepath.Dir(path), ".toolwell-update")
	if err != nil {
		return fmt.Errorf("%w; update it as it was installed", err)
	}
	defer os.RemoveAll(scratch) // Windows keeps the old one, which is running
	fresh, old := filepath.Join(scratch, "new"+filepath.Ext(path)), filepath.Join(scratch, "old")
	if err := write(fresh, program); err != nil {
		return err
	}
	if said, err := exec.CommandContext(ctx, fresh, "version").Output(); err != nil || strings.TrimSpace(string(said)) != r.Version {
		return errors.New("the release's program does not run here, or is not of its version")
	}
	keep := os.Link // so that the path is never empty
	if runtime.GOOS == "windows" {
		keep = os.Rename // where a running program can be moved, but not replaced
	}
	if err := keep(path, old); err != nil {
		return err
	}
	if err = os.Rename(fresh, path); err == nil {
		err = start()
	}
	if err != nil {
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
