package client

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"runtime"
	"time"

	"github.com/toolwell/toolwell/internal/system/home"
	"github.com/toolwell/toolwell/internal/tool"
)

// A frozen daemon's socket still takes connections, so only its silence tells.
const (
	// shortSilence is how long the commands about the daemon itself wait for a sign of life.
	shortSilence = 4 * time.Second
	// longSilence is for all other requests, which a daemon that is merely overloaded must not fail.
	longSilence = 15 * time.Second
	// probeEvery is how often a request that waits for its answer asks for a sign of life.
	probeEvery = 2 * time.Second
)

// probe returns an error only if a daemon is running and stays silent for the whole limit.
func (c *Client) probe(ctx context.Context, limit time.Duration) error {
	if c.Server != "" {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	response, err := c.sendUnwatched(ctx, c.runningOnly, http.MethodGet, "/healthz", nil, nil)
	if err == nil {
		response.Body.Close()
	} else if errors.Is(err, context.DeadlineExceeded) {
		return c.frozen(limit)
	}
	return nil
}

// watch abandons a request if the daemon freezes before stop is called. A request may take as long as it needs.
func (c *Client) watch(ctx context.Context, abandon context.CancelCauseFunc) (stop func()) {
	ctx, stop = context.WithCancel(ctx)
	go func() {
		for {
			select {
			case <-ctx.Done():
				return
			case <-time.After(probeEvery):
			}
			if err := c.probe(ctx, longSilence); err != nil {
				abandon(fmt.Errorf("%w. What was asked may still be done if the daemon resumes", err))
			}
		}
	}()
	return stop
}

func (c *Client) frozen(silence time.Duration) error {
	damage := &home.Damage{
		Cause: fmt.Sprintf("the daemon has not answered for %s, and may be frozen", silence),
		Fix:   "end the process `toolwell serve`, and the next command starts another",
	}
	if pid := c.home.Daemon(); pid != 0 {
		damage.Cause = fmt.Sprintf("the daemon (pid %d) has not answered for %s, and may be frozen", pid, silence)
		damage.Fix = fmt.Sprintf("`kill -CONT %d` resumes it; `kill -KILL %[1]d` ends it, and the next command starts another", pid)
		if runtime.GOOS == "windows" {
			damage.Fix = fmt.Sprintf("`taskkill /F /PID %d` ends it, and the next command starts another", pid)
		}
	}
	return &tool.Error{Code: tool.Unavailable, Message: damage.Error(), Cause: damage}
}
