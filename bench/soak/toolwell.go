package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/toolwell/toolwell/internal/guard/egress"
	"github.com/toolwell/toolwell/internal/rawjson"
	"github.com/toolwell/toolwell/internal/tool"
)

// raceOptions make a race end its process, and spare every other exit a second's wait.
const raceOptions = "GORACE=halt_on_error=1 atexit_sleep_ms=0"

// toolwell is an install in a scratch folder, and the processes that run on it.
type toolwell struct {
	env     []string
	fail    func(error)
	running sync.WaitGroup

	self, url, token string
	http             *http.Client
	probe            io.Writer
	levels           *json.Decoder
}

func newToolwell(dir string, fail func(error)) *toolwell {
	env := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		return strings.HasPrefix(entry, "TOOLWELL_") || strings.HasPrefix(entry, "MCP_CONFIG_PATH=")
	})
	env = append(env, "TOOLWELL_HOME="+filepath.Join(dir, "home"), "TOOLWELL_PORT=0", raceOptions)
	return &toolwell{env: env, fail: fail, http: egress.Client(tool.Private, nil)}
}

func (t *toolwell) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, t.self, args...)
	cmd.Env = t.env
	return cmd
}

// run runs a command line to its end, and returns the JSON that it printed.
func (t *toolwell) run(ctx context.Context, args ...string) (rawjson.Value, error) {
	var talk bytes.Buffer
	cmd := t.command(ctx, append([]string{roleToolwell, "--json"}, args...)...)
	cmd.Stderr = &talk
	data, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("toolwell %s: %w: %s", args[0], err, &talk)
	}
	return data, nil
}

// spawn starts a process that lasts at most as long as ctx. A bad exit is a fault.
func (t *toolwell) spawn(ctx context.Context, args ...string) (io.WriteCloser, io.Reader, error) {
	cmd := t.command(ctx, args...)
	in, err := cmd.StdinPipe()
	if err != nil {
		return nil, nil, err
	}
	// Not StdoutPipe, which Wait closes under a reader that has not finished.
	out, childOut, err := os.Pipe()
	if err != nil {
		return nil, nil, err
	}
	defer childOut.Close()
	cmd.Stdout, cmd.Stderr = childOut, os.Stderr
	if err := cmd.Start(); err != nil {
		return nil, nil, err
	}
	context.AfterFunc(ctx, func() { _ = out.Close() })
	t.running.Go(func() {
		if err := cmd.Wait(); err != nil {
			t.fail(fmt.Errorf("%s: %w", strings.Join(args, " "), err))
		}
	})
	return in, out, nil
}

func (t *toolwell) start(ctx context.Context) (err error) {
	if t.self, err = os.Executable(); err != nil {
		return err
	}
	in, out, err := t.spawn(ctx, roleDaemon)
	if err != nil {
		return err
	}
	t.probe, t.levels = in, json.NewDecoder(out)
	if err := await(ctx, "the daemon to start", func() (bool, error) {
		status, err := t.run(ctx, "status")
		t.url = "http://127.0.0.1:" + rawjson.View(status).Get("port").String() + "/mcp"
		return rawjson.View(status).Get("running").Bool(), err
	}); err != nil {
		return err
	}
	token, err := t.run(ctx, "token")
	t.token = rawjson.View(token).Get("token").String()
	return err
}

func (t *toolwell) stop(ctx context.Context) error {
	t.http.CloseIdleConnections()
	_, err := t.run(ctx, "stop")
	if err == nil {
		t.running.Wait()
	}
	return err
}
