package main

import (
	"context"
	"os"
	"sync/atomic"

	"github.com/toolwell/toolwell/internal/protocol/mcpwire"
)

// upstream is an integration, and what has been done to it.
type upstream struct {
	name string
	// phase is odd from just before a disruption until the upstream has answered again.
	phase atomic.Int64
	// cut is how many connections were last dropped. Each can fail one call even afterwards, as the
	// daemon may take it from its pool before it sees that it is closed.
	cut atomic.Int64
}

// excuses reports whether a call that began in the given phase had cause to fail.
func (u *upstream) excuses(began int64) bool {
	return began%2 == 1 || u.phase.Load() != began || u.cut.Add(-1) >= 0
}

// steady is the upstream that is left alone, so that no call to it may fail.
func (s *soak) steady() *upstream { return s.upstreams[0] }

func (s *soak) victims() []*upstream { return s.upstreams[1:] }

func (s *soak) addUpstreams(ctx context.Context, journal string) error {
	command := func(name, revision string) []string {
		return []string{name, "--env", raceOptions, "--", s.toolwell.self, roleUpstream, name, revision, journal}
	}
	for _, args := range [][]string{
		command("steady", mcpwire.Modern),
		command("legacy", mcpwire.LatestLegacy),
		command("modern", mcpwire.Modern),
		{remoteName, "--private-network", s.remote.url},
	} {
		if _, err := s.toolwell.run(ctx, append([]string{"add", "--name"}, args...)...); err != nil {
			return err
		}
		s.upstreams = append(s.upstreams, &upstream{name: args[0]})
	}
	return nil
}

// disrupt strikes an upstream, and waits until it is back. Only one that has just answered is
// struck: its process id is then its own, and the daemon has no cause to back off from it.
func (s *soak) disrupt(ctx context.Context, u *upstream) error {
	alive, err := s.awaitEcho(ctx, u)
	if err != nil {
		return err
	}
	round := u.phase.Add(1) / 2
	defer u.phase.Add(1)
	switch {
	case u.name != remoteName:
		s.tally.kills.Add(1)
		if err := kill(alive.PID); err != nil {
			return err
		}
	case round%2 == 0:
		s.tally.drops.Add(1)
		u.cut.Store(s.remote.dropConnections())
	default:
		s.tally.drops.Add(1)
		s.remote.dropSession()
	}
	// A process can still answer in the moment that it takes to die.
	return await(ctx, u.name+" to be replaced", func() (bool, error) {
		back, err := s.awaitEcho(ctx, u)
		return err == nil && (u.name == remoteName || back.PID != alive.PID), err
	})
}

func kill(pid int) error {
	process, err := os.FindProcess(pid)
	if err != nil {
		return err
	}
	defer process.Release() //nolint:errcheck // It only frees a handle.
	return process.Kill()
}

func (s *soak) awaitEcho(ctx context.Context, u *upstream) (got *echo, err error) {
	err = await(ctx, u.name+" to answer", func() (_ bool, err error) {
		got, err = s.makeInTime(ctx, s.scout, 0, call{to: u})
		return got != nil, err
	})
	return got, err
}
