package sandbox

import (
	"context"
	"slices"
	"sync"
	"time"
)

// Owner says whose snippet a run is. Places and cores are shared fairly between owners.
type Owner struct{ Workspace, Caller string }

// places admits runs. There are twice [Limits.Runs] places, and the more of them an owner holds, the more
// must be free for the owner to take another. So a lone caller gets Limits.Runs, and leaves room for the next.
type places struct {
	limits Limits
	cores  chan struct{} // one for each run that is computing for long; see [clock]
	runs   sync.WaitGroup

	mu         sync.Mutex
	closed     bool
	free       int
	workspaces shares[string]
	callers    shares[Owner]
	waiting    []*place // the oldest first
}

// place is one run's claim.
type place struct {
	owner Owner
	given chan struct{} // closed once turns is set
	turns *turns
}

func newPlaces(limits Limits, cores int) *places {
	return &places{
		limits: limits, cores: make(chan struct{}, cores), free: 2 * limits.Runs,
		workspaces: shares[string]{}, callers: shares[Owner]{},
	}
}

// take waits for a place, up to [Limits.Queue]. The caller must leave the place.
func (ps *places) take(ctx context.Context, owner Owner) (*place, error) {
	p := &place{owner: owner, given: make(chan struct{})}
	ps.mu.Lock()
	if ps.closed {
		ps.mu.Unlock()
		return nil, ErrClosed
	}
	ps.runs.Add(1)
	if !ps.give(p) {
		ps.waiting = append(ps.waiting, p)
	}
	ps.mu.Unlock()

	select {
	case <-p.given:
		return p, nil
	case <-time.After(ps.limits.Queue):
		ps.leave(p)
		return nil, ps.limits.busyError()
	case <-ctx.Done():
		ps.leave(p)
		return nil, context.Cause(ctx)
	}
}

// give admits a run if its owner is within a fair share, and reports whether it did. The lock must be held.
func (ps *places) give(p *place) bool {
	if ps.callers[p.owner].held+ps.workspaces[p.owner.Workspace].held >= 2*ps.free {
		return false
	}
	ps.free--
	caller, workspace := ps.callers.add(p.owner, cap(ps.cores)), ps.workspaces.add(p.owner.Workspace, cap(ps.cores))
	p.turns = &turns{lead: caller.lead, queues: []chan struct{}{caller.followers, caller.queue, workspace.queue, ps.cores}}
	close(p.given)
	return true
}

// leave gives up a place, or the wait for one.
func (ps *places) leave(p *place) {
	defer ps.runs.Done()
	ps.mu.Lock()
	defer ps.mu.Unlock()
	if p.turns == nil {
		ps.waiting = slices.DeleteFunc(ps.waiting, func(other *place) bool { return other == p })
		return
	}
	ps.free++
	ps.callers.remove(p.owner)
	ps.workspaces.remove(p.owner.Workspace)
	ps.waiting = slices.DeleteFunc(ps.waiting, ps.give)
}

// close refuses further runs, and waits until every place is left.
func (ps *places) close() {
	ps.mu.Lock()
	ps.closed = true
	ps.mu.Unlock()
	ps.runs.Wait()
}

// shares has an entry for each caller or workspace that holds a place.
type shares[K comparable] map[K]share

type share struct {
	held int
	// See [turns]. A workspace uses only the queue.
	queue, followers, lead chan struct{}
}

// add counts a place, and returns its holder's share.
func (s shares[K]) add(holder K, cores int) share {
	own := s[holder]
	if own.held == 0 {
		own = share{queue: make(chan struct{}, cores), followers: make(chan struct{}, cores), lead: make(chan struct{}, 1)}
	}
	own.held++
	s[holder] = own
	return own
}

func (s shares[K]) remove(holder K) {
	share := s[holder]
	share.held--
	s[holder] = share
	if share.held == 0 {
		delete(s, holder)
	}
}
