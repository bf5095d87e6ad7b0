package pool

import (
	"context"
	"time"

	"github.com/toolwell/toolwell/internal/rawjson"
	"github.com/toolwell/toolwell/internal/state/catalog"
	"github.com/toolwell/toolwell/internal/tool"
)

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
				if err := watcher.Watch(watching, uri, func(params rawjson.Object) { updated(p.options.Redactor.Object(params)) }); err != nil {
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
				in = p.options.Live.Load().Integration(in.Name)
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
		if user, ok := i.source.(tool.RootsUser); ok && k.client == clientOf(caller) {
			user.RootsChanged()
		}
	}
}
