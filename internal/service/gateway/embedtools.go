package gateway

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/toolwell/toolwell/internal/protocol/llm"
	"github.com/toolwell/toolwell/internal/state/catalog"
	"github.com/toolwell/toolwell/internal/tool"
)

const (
	textsAtOnce   = 32
	vectorsAtOnce = 500
	// maxRefusals is how many lone texts in a row may fail before the endpoint is blamed, not they.
	maxRefusals = 3
	// embeddingPause follows a failure to embed tools.
	embeddingPause = 10 * time.Second
	maxVectorCache = 128 << 20
)

// toolVectors holds those of the catalog.
type toolVectors struct {
	shelves sync.Map // a shelf for each *catalog.Integration
	filling atomic.Pointer[task]
}

// shelf has a place for the vector of each of an integration's tools.
type shelf []atomic.Pointer[llm.Vector]

// embedding gets the vectors of the tools that one caller may reach. No other tool's text is sent.
type embedding struct {
	*space
	embedder *embedder
	live     *catalog.Live
	caller   *tool.Caller
	// like is a query's vector. One of another size is from an earlier model of the same name.
	like *llm.Vector
}

// gap is a tool without a vector.
type gap struct {
	tool  *catalog.Tool
	place *atomic.Pointer[llm.Vector]
}

func (g gap) text() string {
	return embeddedText(fmt.Sprintf("%s %s: %s", g.tool.Integration.Name, g.tool.Name, cmp.Or(g.tool.Description, g.tool.Title)))
}

// vectors returns a shelf for each integration. It has any gaps filled in the background, and warns
// of those that are still there when time is up.
func (e embedding) vectors(ctx context.Context, integrations []*catalog.Integration) (shelves []shelf, warning string) {
	var gaps []gap
	for _, in := range integrations {
		known, ok := e.tools.shelves.Load(in)
		if !ok {
			known, _ = e.tools.shelves.LoadOrStore(in, make(shelf, len(in.Tools)))
		}
		places := known.(shelf)
		shelves = append(shelves, places)
		for i, t := range in.Tools {
			if !places[i].Load().Matches(e.like) && exposed(e.caller, t) {
				gaps = append(gaps, gap{t, &places[i]})
			}
		}
	}
	if len(gaps) == 0 {
		return shelves, ""
	}
	filling := e.startFilling(gaps)
	done := filling.wait(ctx, embeddingPatience)
	switch left := len(e.unfilled(gaps)); {
	case left == 0:
		return shelves, ""
	case done && filling.err != nil:
		return shelves, fmt.Sprintf("embeddings: %v. %d of the tools were ranked without them", filling.err, left)
	default:
		return shelves, fmt.Sprintf("embeddings: %d of the tools are still being embedded, and were ranked without them", left)
	}
}

func (e embedding) unfilled(gaps []gap) []gap {
	return slices.DeleteFunc(slices.Clone(gaps), func(g gap) bool { return g.place.Load().Matches(e.like) })
}

// startFilling returns the one task that fills gaps at a time, or the one that has just failed.
func (e embedding) startFilling(gaps []gap) *task {
	last, next := e.tools.filling.Load(), newTask()
	switch {
	case last == nil:
	case !last.isDone(), last.err != nil && time.Since(last.ended) < embeddingPause:
		return last
	case last.err != nil:
		next.began = last.began // what has failed once is not waited for again
	}
	if !e.tools.filling.CompareAndSwap(last, next) {
		return e.tools.filling.Load()
	}
	go func() {
		e.dropOldShelves()
		e.load(gaps)
		next.end(e.request(e.unfilled(gaps)))
	}()
	return next
}

func (e embedding) dropOldShelves() {
	for key := range e.tools.shelves.Range {
		if in := key.(*catalog.Integration); e.live.Load().Integration(in.Name) != in {
			e.tools.shelves.Delete(in)
		}
	}
}

// load fills gaps from the cache. Like every use of it, it can fail without harm.
func (e embedding) load(gaps []gap) {
	for batch := range slices.Chunk(gaps, vectorsAtOnce) {
		ids := make([]string, len(batch))
		for i, g := range batch {
			ids[i] = e.id(g.text())
		}
		cached, _ := e.embedder.store.Vectors(e.background, ids)
		for i, g := range batch {
			if bytes := cached[ids[i]]; bytes != nil {
				g.place.Store(llm.NewVector(bytes))
			}
		}
	}
}

// request fills gaps from the endpoint. A batch that fails is halved, since servers differ in how
// much they take, and one text that is refused must not keep out the others.
func (e embedding) request(gaps []gap) (failure error) {
	if len(gaps) == 0 {
		return nil
	}
	defer e.embedder.store.TrimVectors(e.background, maxVectorCache) //nolint:errcheck // The next one makes up for it.
	for size, refusals := textsAtOnce, 0; len(gaps) > 0 && refusals < maxRefusals; {
		batch := gaps[:min(size, len(gaps))]
		switch err := e.requestBatch(batch); {
		case err == nil:
			gaps, refusals = gaps[len(batch):], 0
		case len(batch) > 1:
			size = len(batch) / 2
		default:
			gaps, refusals, failure, size = gaps[1:], refusals+1, err, textsAtOnce
		}
	}
	return failure
}

// requestBatch looks at the settings and the policy afresh, since a large catalog takes minutes.
func (e embedding) requestBatch(batch []gap) error {
	snapshot := e.live.Load()
	if e.embedder.follow(snapshot) != e.space {
		return nil
	}
	var wanted []gap
	var texts []string
	for _, g := range batch {
		if t := snapshot.Tool(g.tool.Path); t != nil && exposed(e.caller, t) {
			wanted, texts = append(wanted, g), append(texts, g.text())
		}
	}
	if len(texts) == 0 {
		return nil
	}
	vectors, err := e.embed(texts)
	if err != nil {
		return err
	}
	byID := map[string][]byte{}
	for i, vector := range vectors {
		if !vector.Matches(e.like) {
			e.queries.byText.Clear()
			return tool.Errorf(tool.Unavailable, "the size of the endpoint's vectors has changed")
		}
		byID[e.id(texts[i])] = vector.Bytes
	}
	_ = e.embedder.store.PutVectors(e.background, byID)
	for i, g := range wanted {
		g.place.Store(vectors[i])
	}
	return nil
}
