// Package pool supervises sources: it starts each at its first use, shares it between callers,
// stops it when it is idle, and keeps one that is broken from delaying anybody.
package pool

import (
	"context"
	"maps"
	"sync"
	"time"

	"github.com/toolwell/toolwell/internal/format/config"
	"github.com/toolwell/toolwell/internal/guard/redact"
	"github.com/toolwell/toolwell/internal/protocol/llm"
	"github.com/toolwell/toolwell/internal/protocol/oauth"
	"github.com/toolwell/toolwell/internal/rawjson"
	"github.com/toolwell/toolwell/internal/state/catalog"
	"github.com/toolwell/toolwell/internal/state/credential"
	"github.com/toolwell/toolwell/internal/tool"
)

// Limits on one integration.
const (
	maxCalls     = 1024 // in flight on one instance
	maxInstances = 64   // of which there are several for --per-client, or for differing variables
)

var errStopping = notSent("Toolwell is stopping; the call was not sent")

func notSent(format string, args ...any) error {
	failure := tool.Errorf(tool.Unavailable, format, args...)
	failure.NotRun = true
	return failure
}

// Pool runs the upstreams of one workspace.
type Pool struct {
	live *catalog.Live
	log  func(integration, line string)
	// Listed is told each listing, and which of its lists the upstream announced as changed.
	// It must be set before the pool is used.
	Listed func(in *catalog.Integration, listing *tool.Listing, announced tool.Lists) error
	// Accounts holds the sign-ins. It must be given its store before the pool is used.
	Accounts oauth.Accounts
	// Redactor cleans all that comes from any upstream, since one may echo another's credential.
	Redactor  redact.Redactor
	Variables credential.Variables

	running sync.WaitGroup

	mu        sync.Mutex
	instances map[key]*instance // those that take calls
	all       map[*instance]bool
	health    map[key]*health     // by key without its client
	refreshes map[string]*refresh // by account
	closed    bool
}

// key is equal for two uses that can share an instance.
type key struct {
	name, fingerprint string
	reach             tool.Reach
	variables         string
	secrets           string
	account           string
	client            string
}

// NewPool returns a pool with nothing running.
func NewPool(live *catalog.Live, log func(integration, line string)) *Pool {
	p := &Pool{live: live, log: log, instances: map[key]*instance{}, all: map[*instance]bool{}, health: map[key]*health{}, refreshes: map[string]*refresh{}}
	p.Accounts.Keep = func(name string, secrets ...string) { p.Redactor.Keep("oauth/"+name, secrets...) }
	return p
}

// Notice remembers a process's values of the variables in use, for callers that have none.
func (p *Pool) Notice(caller *tool.Caller) {
	p.OpenAI(caller)
	for _, in := range p.live.Load().Integrations {
		p.Variables.Resolve(in.Variables, caller.Env)
	}
}

// OpenAI returns the key and the base URL of that provider, as a caller's variables have them.
func (p *Pool) OpenAI(caller *tool.Caller) (key, baseURL string) {
	values := p.Variables.ResolveTogether([]string{"OPENAI_API_KEY", "OPENAI_BASE_URL"}, caller.Env)
	if values[0] != "" {
		p.Redactor.Keep(llm.OpenAI, values[0])
	}
	return values[0], values[1]
}

func (p *Pool) reach(in *catalog.Integration) tool.Reach {
	if in.Type != tool.Stdio && p.live.Load().Settings.PrivateNetwork {
		return tool.Private
	}
	if in.Reach == tool.Operator {
		return tool.Public
	}
	return in.Reach
}

func (p *Pool) keyOf(in *catalog.Integration, caller *tool.Caller) (key, map[string]string) {
	k := key{name: in.Name, fingerprint: in.Fingerprint, reach: p.reach(in), account: in.Account(caller.Name)}
	values := p.Variables.Resolve(in.Variables, caller.Env)
	if values != nil {
		k.variables = string(rawjson.Marshal(values))
	}
	if secrets := p.secretsOf(in); secrets != nil {
		k.secrets = string(rawjson.Marshal(secrets))
		maps.Copy(secrets, values)
		values = secrets
	}
	if in.PerClient {
		k.client = caller.Name + "\x00" + caller.Client
	}
	return k, values
}

// secretsOf returns the stored secrets that an integration uses, as variables, or nil.
func (p *Pool) secretsOf(in *catalog.Integration) (values map[string]string) {
	for _, name := range in.Secrets {
		if value, ok := p.live.Load().Secrets[name]; ok {
			if values == nil {
				values = map[string]string{}
			}
			values[config.SecretPrefix+name] = value
		}
	}
	return values
}

// Expand returns an integration's endpoint with its variables and secrets filled in for a caller.
func (p *Pool) Expand(in *catalog.Integration, caller *tool.Caller) (tool.Endpoint, error) {
	_, values := p.keyOf(in, caller)
	return credential.Expand(in.Endpoint, values)
}

// Call sends a request, starting the upstream if need be. It tries a second time only if the
// request is known not to have run.
func (p *Pool) Call(ctx context.Context, in *catalog.Integration, caller *tool.Caller, request tool.Request) (result tool.Result, err error) {
	request.Timeout, request.Agent = time.Duration(in.Timeout), p.shielded(request.Agent)
	err = p.use(ctx, in, caller, &request.Agent, func(i *instance) error {
		if result, err = i.source.Call(ctx, request); err == nil || tool.AsError(err).Code == tool.Refused {
			i.answered()
		}
		result.Object = p.Redactor.Object(result.Object)
		return err
	})
	return result, err
}

// Start starts an upstream, which lists it, and leaves it running as a call by that agent would.
func (p *Pool) Start(ctx context.Context, in *catalog.Integration, caller *tool.Caller, agent tool.Agent) error {
	return p.use(ctx, in, caller, new(p.shielded(agent)), func(*instance) error { return nil })
}

// List lists an upstream afresh. If it has to be started for that, it is stopped again.
func (p *Pool) List(ctx context.Context, in *catalog.Integration, caller *tool.Caller) (listing *tool.Listing, err error) {
	asked := time.Now()
	err = p.use(ctx, in, caller, nil, func(i *instance) error {
		listing, err = i.listingSince(ctx, asked)
		return err
	})
	return listing, err
}

// CatchUp waits until the changes that a running upstream has announced are in the catalog.
func (p *Pool) CatchUp(ctx context.Context, in *catalog.Integration, caller *tool.Caller) {
	k, _ := p.keyOf(in, caller)
	p.mu.Lock()
	i := p.instances[k]
	p.mu.Unlock()
	if i != nil && i.await(ctx) == nil {
		i.catchUp(ctx)
	}
}

// use runs do on a started instance. A nil agent means that this use alone does not keep it running.
func (p *Pool) use(ctx context.Context, in *catalog.Integration, caller *tool.Caller, agent *tool.Agent, do func(*instance) error) error {
	for attempt := 0; ; attempt++ {
		i, err := p.acquire(in, caller, agent)
		if err != nil {
			return err
		}
		if err = i.await(ctx); err != nil {
			i.release()
			return err
		}
		if err = i.explain(do(i)); err != nil && tool.AsError(err).NotRun {
			i.retire(nil)
		}
		i.release()
		if err == nil || attempt > 0 || !tool.AsError(err).NotRun {
			return err
		}
	}
}

func (p *Pool) acquire(in *catalog.Integration, caller *tool.Caller, agent *tool.Agent) (*instance, error) {
	k, values := p.keyOf(in, caller)
	p.mu.Lock()
	defer p.mu.Unlock()
	i := p.instances[k]
	if i == nil {
		if err := p.mayStart(k); err != nil {
			return nil, err
		}
		i = p.start(k, in, values, caller, agent)
	}
	if i.users >= maxCalls {
		return nil, notSent("%s already has %d calls in flight; try again when some have ended", in.Name, maxCalls)
	}
	i.users++
	i.inUse.Add(1)
	i.wanted = i.wanted || agent != nil
	i.idleTimeout = time.Duration(in.IdleTimeout)
	return i, nil
}

func (p *Pool) mayStart(k key) error {
	if p.closed {
		return errStopping
	}
	count := 0
	for other := range p.instances {
		if other.account == k.account {
			count++
		}
	}
	if count >= maxInstances {
		return notSent("%s is already running %d times; disconnect an agent that uses it", k.name, maxInstances)
	}
	return p.healthOf(k).hold(k.name)
}

// Watch subscribes to a resource until ctx ends, and again whenever the upstream is restarted.
func (p *Pool) Watch(ctx context.Context, in *catalog.Integration, caller *tool.Caller, uri string, updated func(rawjson.Object)) error {
	first := make(chan error, 1)
	go func() {
		established := false
		for in != nil && in.Enabled {
			err := p.use(ctx, in, caller, &tool.Agent{}, func(i *instance) error {
				watcher, ok := i.source.(tool.Watcher)
				if !ok {
					return tool.Errorf(tool.Invalid, "its resources cannot be subscribed to")
				}
				watching, stop := context.WithCancel(ctx)
				defer stop()
				if err := watcher.Watch(watching, uri, func(params rawjson.Object) { updated(p.Redactor.Object(params)) }); err != nil {
					return err
				}
				if !established {
					established = true
					first <- nil
				}
				select {
				case <-ctx.Done():
				case <-i.retired:
				}
				return nil
			})
			if !established {
				first <- err
				return
			}
			select {
			case <-ctx.Done():
				return
			case <-time.After(time.Second):
				in = p.live.Load().Integration(in.Name)
			}
		}
	}()
	return <-first
}

// RootsChanged tells an agent's own processes that its roots have changed.
func (p *Pool) RootsChanged(caller *tool.Caller) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for k, i := range p.instances {
		if user, ok := i.source.(tool.RootsUser); ok && k.client == caller.Name+"\x00"+caller.Client {
			user.RootsChanged()
		}
	}
}

// Prune stops those of the named upstreams that the current snapshot no longer calls for, once
// their calls in flight have ended. It waits for those that have none.
func (p *Pool) Prune(names ...string) {
	snapshot := p.live.Load()
	outdated := func(k key) bool {
		in := snapshot.Integration(k.name)
		if in == nil || !in.Enabled || in.PerClient != (k.client != "") || in.PerUser != (k.account != k.name) {
			return true
		}
		now, _ := p.keyOf(in, &tool.Caller{})
		return now.fingerprint != k.fingerprint || now.reach != k.reach || now.secrets != k.secrets
	}
	var stopping []*instance
	p.mu.Lock()
	for _, name := range names {
		for k, i := range p.instances {
			if k.name == name && outdated(k) {
				if i.retireLocked(nil); i.users == 0 {
					stopping = append(stopping, i)
				}
			}
		}
		for k := range p.health {
			if k.name == name && outdated(k) {
				delete(p.health, k)
			}
		}
	}
	p.mu.Unlock()
	for _, i := range stopping {
		<-i.stopped
	}
}

// Close stops every upstream, failing the calls in flight, and waits until all have ended.
func (p *Pool) Close() {
	p.mu.Lock()
	p.closed = true
	for i := range p.all {
		i.retireLocked(nil)
		i.stop(errStopping)
	}
	p.mu.Unlock()
	p.running.Wait()
	p.Accounts.Wait()
}
