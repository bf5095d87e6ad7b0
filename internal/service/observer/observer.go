// Package observer learns the shapes of the results of tools that declare none, for their signatures.
package observer

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/toolwell/toolwell/internal/payload/observe"
	"github.com/toolwell/toolwell/internal/payload/signature"
	"github.com/toolwell/toolwell/internal/rawjson"
	"github.com/toolwell/toolwell/internal/state/catalog"
	"github.com/toolwell/toolwell/internal/store"
	"github.com/toolwell/toolwell/internal/system/panics"
	"github.com/toolwell/toolwell/internal/tool"
)

// Examining a result costs more than relaying it, so each tool has a budget of bytes: a burst, and a rate.
// Each result also counts for observedOverhead, so a tool that is called without pause is only sampled.
// After a result that taught nothing new, bytes count settledCost times.
const (
	observedAtOnce    = 8 << 20
	observedPerSecond = 256 << 10
	observedOverhead  = 32 << 10
	settledCost       = 8
)

// Observer keeps the shapes of one workspace.
type Observer struct {
	live   *catalog.Live
	store  *store.Workspace
	byPath sync.Map // of *observation
}

type observation struct {
	declared bool
	budget   *rate.Limiter
	settled  atomic.Bool

	// shape includes the last result. The first to call it, a reader or the saver, examines that result.
	shape  atomic.Pointer[func() observe.Shape]
	adding sync.Mutex

	saving sync.Mutex
	saved  store.Shape // only the Shape field ever changes
	gone   bool
}

func newObservation(t *catalog.Tool, known observe.Shape) *observation {
	o := &observation{
		declared: known == nil && !signature.Vague(t.OutputSchema()),
		budget:   rate.NewLimiter(observedPerSecond, observedAtOnce),
		saved:    store.Shape{Integration: t.Integration.Name, Path: t.Path, Basis: basis(t), Shape: known},
	}
	o.shape.Store(new(func() observe.Shape { return known }))
	return o
}

// basis changes when a tool or its server's version does, after which its results may differ.
func basis(t *catalog.Tool) string {
	if t == nil {
		return ""
	}
	hash := sha256.Sum256(slices.Concat(t.Integration.Offers().ServerInfo, t.Original.Entry))
	return hex.EncodeToString(hash[:8])
}

// Open loads the stored shapes. Until ctx ends, it forgets the shape of a tool that changes or goes.
func Open(ctx context.Context, live *catalog.Live, workspace *store.Workspace) (*Observer, error) {
	b := &Observer{live: live, store: workspace}
	rows, err := workspace.Shapes(ctx)
	if err != nil {
		return nil, err
	}
	snapshot := live.Load()
	for _, row := range rows {
		if t := snapshot.Tool(row.Path); basis(t) == row.Basis {
			b.byPath.Store(row.Path, newObservation(t, row.Shape))
		}
	}
	go func() {
		for {
			select {
			case <-ctx.Done():
				return
			case <-snapshot.Replaced():
				snapshot = live.Load()
				b.forgetStale(ctx, snapshot)
			}
		}
	}()
	return b, nil
}

func (b *Observer) all(yield func(*observation) bool) {
	b.byPath.Range(func(_, o any) bool { return yield(o.(*observation)) })
}

func (b *Observer) forgetStale(ctx context.Context, snapshot *catalog.Snapshot) {
	for o := range b.all {
		if basis(snapshot.Tool(o.saved.Path)) != o.saved.Basis {
			b.byPath.Delete(o.saved.Path)
			o.saving.Lock()
			o.gone = true
			o.saving.Unlock()
			_ = b.store.DeleteShape(ctx, o.saved.Path, o.saved.Basis) // a stale row is never loaded
		}
	}
}

// See learns from a result in the background.
func (b *Observer) See(path string, arguments rawjson.Value, result tool.Result) {
	o := b.observation(path)
	if o == nil || o.declared || result.IsError() {
		return
	}
	size := len(result.Get("content")) + len(result.Get("structuredContent"))
	cost := size + observedOverhead
	if o.settled.Load() {
		cost = max(cost, min(settledCost*size+observedOverhead, observedAtOnce))
	}
	if !o.budget.AllowN(time.Now(), cost) {
		return
	}
	o.adding.Lock()
	earlier := *o.shape.Load()
	o.shape.Store(new(sync.OnceValue(func() (shape observe.Shape) {
		defer panics.Handle(func(error) { shape = earlier() })
		content := result.Content()
		if content.Structured == nil && len(content.Media) > 0 {
			return earlier() // its value depends on the face
		}
		shape = earlier().With(content.Value(), arguments)
		o.settled.Store(bytes.Equal(shape, earlier()))
		return shape
	})))
	o.adding.Unlock()
	go b.save(o)
}

// observation is nil for a tool that is gone.
func (b *Observer) observation(path string) *observation {
	o, known := b.byPath.Load(path)
	if !known {
		t := b.live.Load().Tool(path)
		if t == nil {
			return nil
		}
		o, _ = b.byPath.LoadOrStore(path, newObservation(t, nil))
	}
	return o.(*observation)
}

// save stores a shape if it has changed. If that fails, the next result tries again.
func (b *Observer) save(o *observation) {
	o.saving.Lock()
	defer o.saving.Unlock()
	row := o.saved
	row.Shape = (*o.shape.Load())()
	if !o.gone && !bytes.Equal(row.Shape, o.saved.Shape) && b.store.PutShape(context.Background(), row) == nil {
		o.saved.Shape = row.Shape
	}
}

// Flush returns once all that has been seen is stored.
func (b *Observer) Flush() {
	for o := range b.all {
		b.save(o)
	}
}

// Shape returns what has been seen of a tool's results.
func (b *Observer) Shape(path string) observe.Shape {
	if o, known := b.byPath.Load(path); known {
		return (*o.(*observation).shape.Load())()
	}
	return nil
}
