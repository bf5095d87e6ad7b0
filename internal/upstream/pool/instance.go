package pool

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/toolwell/toolwell/internal/guard/redact"
	"github.com/toolwell/toolwell/internal/state/catalog"
	"github.com/toolwell/toolwell/internal/state/credential"
	"github.com/toolwell/toolwell/internal/system/logbook"
	"github.com/toolwell/toolwell/internal/system/panics"
	"github.com/toolwell/toolwell/internal/tool"
)

// instance is one process of an upstream, or one connection to it.
type instance struct {
	pool *Pool
	key  key
	in   *catalog.Integration
	// clients are the HTTP clients that were made for its source.
	clients []*http.Client
	inUse   sync.WaitGroup

	life    context.Context
	stop    context.CancelCauseFunc
	started chan struct{} // closed when source or failure is set
	retired chan struct{} // closed when it takes no more calls
	stopped chan struct{} // closed when all of it has ended
	failure error

	announced atomic.Uint32 // the lists that changed since they were read
	changed   chan struct{}

	// listTurn is a lock that a waiter can give up on. It guards listing and listedAt.
	listTurn chan struct{}
	listing  *tool.Listing
	listedAt time.Time

	// The pool's lock guards the rest.
	source      tool.Source
	users       int
	wanted      bool // a call has used it, not only a listing
	late        bool // it was started for a snapshot that had already been replaced by one without it
	connected   bool // it belongs to an agent that is connected
	idleTimeout time.Duration
	idleTimer   *time.Timer
}

// start must be called with the lock held.
func (p *Pool) start(k key, in *catalog.Integration, values map[string]string, caller *tool.Caller, agent *tool.Agent) *instance {
	i := &instance{
		pool: p, key: k, in: in, late: p.outdated(k), connected: in.PerClient && caller.Gone != nil,
		started: make(chan struct{}), retired: make(chan struct{}), stopped: make(chan struct{}), changed: make(chan struct{}, 1),
		listTurn: make(chan struct{}, 1),
	}
	i.life, i.stop = context.WithCancelCause(context.Background())
	p.instances[k], p.all[i] = i, true
	endpoint, err := credential.Expand(in.Endpoint, values)
	var gone <-chan struct{}
	var owner *tool.Agent
	if in.PerClient {
		gone, owner = caller.Gone, cmp.Or(agent, &tool.Agent{})
		endpoint.Dir = cmp.Or(caller.Dir, endpoint.Dir)
	}
	p.running.Go(func() {
		holder := fmt.Sprintf("instance/%p", i)
		p.options.Redactor.Keep(holder, redact.Credentials(endpoint, values)...)
		defer p.options.Redactor.Keep(holder)
		var source tool.Source
		if err == nil {
			source, err = i.open(endpoint, owner)
		}
		i.opened(source, err)
		if source != nil {
			i.serve(gone)
			i.close(source)
		}
		i.inUse.Wait() // an answer that is on its way must still be redacted
		for _, client := range i.clients {
			client.CloseIdleConnections()
		}
		p.mu.Lock()
		defer p.mu.Unlock()
		delete(p.all, i)
		close(i.stopped)
	})
	return i
}

func (i *instance) log(line string) {
	i.pool.options.Log(i.key.name, i.pool.options.Redactor.Text(line))
}

// note logs the first line of an event. What the server printed is in the log already.
func (i *instance) note(event string) {
	event, _, _ = strings.Cut(i.pool.options.Redactor.Text(event), "\n")
	i.pool.options.Log(i.key.name, logbook.Own+event)
}

func (i *instance) withTimeout(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, time.Duration(i.in.Timeout),
		tool.Errorf(tool.Unavailable, "no answer within %s; if it needs longer, raise the integration's timeout", i.in.Timeout))
}

// open connects and lists. Only an upstream that was never listed fails for want of a listing.
// An API is listed again only when that is asked for.
func (i *instance) open(endpoint tool.Endpoint, owner *tool.Agent) (_ tool.Source, err error) {
	defer panics.Recover(&err)
	ctx, cancel := i.withTimeout(i.life)
	defer cancel()
	i.note("starting")
	source, err := i.connect(ctx, endpoint, owner, tool.Events{
		Log:   i.log,
		Ended: i.retire,
		Changed: func(lists tool.Lists) {
			i.announced.Or(uint32(lists))
			select {
			case i.changed <- struct{}{}:
			default:
			}
		},
	})
	if err != nil || i.in.Type.IsAPI() && i.in.Listing != nil {
		return source, err
	}
	if err := i.list(ctx, source); err != nil && (i.in.Listing == nil || i.isRetired()) {
		source.Close()
		return nil, err
	}
	return source, nil
}

func (i *instance) opened(source tool.Source, err error) {
	p := i.pool
	if err != nil {
		i.failure = i.explain(err)
		tool.AsError(i.failure).NotRun = true
		i.note("failed to start: " + err.Error())
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	defer close(i.started)
	i.source = source
	if err != nil {
		if i.life.Err() == nil {
			p.healthOf(i.key).record(i.failure, failureMemory)
		}
		i.retireLocked(nil)
	}
	i.settle()
}

func (i *instance) close(source tool.Source) {
	defer panics.Log()
	source.Close()
	i.note("stopped")
}

func (i *instance) await(ctx context.Context) error {
	select {
	case <-i.started:
		return i.failure
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// answered notes that the upstream works.
func (i *instance) answered() {
	i.pool.mu.Lock()
	defer i.pool.mu.Unlock()
	if !i.isRetired() {
		i.pool.healthOf(i.key).crashes = 0
	}
}

// explain names the integration in an error, and keeps its credentials out.
func (i *instance) explain(err error) error {
	if err == nil || errors.Is(err, context.Canceled) {
		return err
	}
	failure := *tool.AsError(err)
	failure.Message = i.key.name + ": " + i.pool.options.Redactor.Text(failure.Message)
	failure.RPC = i.pool.options.Redactor.JSON(failure.RPC)
	return &failure
}

func (i *instance) release() {
	i.inUse.Done()
	i.pool.mu.Lock()
	i.users--
	i.settle()
	stopping := i.life.Err() != nil && !i.wanted
	i.pool.mu.Unlock()
	if stopping {
		<-i.stopped // so that `add` and `sync` leave nothing behind
	}
}

// settle decides what becomes of an instance that nobody is using. The lock must be held.
func (i *instance) settle() {
	if i.idleTimer != nil {
		i.idleTimer.Stop()
	}
	switch {
	case i.users > 0:
	case i.isRetired() || !i.wanted || i.late:
		i.retireLocked(nil)
	case i.idleTimeout == 0 || i.connected:
	case i.idleTimer != nil:
		i.idleTimer.Reset(i.idleTimeout)
	default:
		i.idleTimer = time.AfterFunc(i.idleTimeout, func() {
			i.pool.mu.Lock()
			defer i.pool.mu.Unlock()
			if i.users == 0 {
				i.retireLocked(nil)
			}
		})
	}
}

func (i *instance) isRetired() bool {
	select {
	case <-i.retired:
		return true
	default:
		return false
	}
}

// retire sends later calls elsewhere, and stops the instance once those in flight have ended.
// A cause means that it has crashed.
func (i *instance) retire(cause error) {
	if cause != nil {
		i.note(cause.Error())
	}
	i.pool.mu.Lock()
	defer i.pool.mu.Unlock()
	i.retireLocked(cause)
}

func (i *instance) retireLocked(cause error) {
	if !i.isRetired() {
		close(i.retired)
		delete(i.pool.instances, i.key)
		if cause != nil {
			i.pool.healthOf(i.key).crashed(i.explain(cause))
		}
	}
	if i.users == 0 {
		i.stop(nil)
	}
}
