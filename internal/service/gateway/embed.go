package gateway

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"time"
	"unicode"

	"github.com/toolwell/toolwell/internal/protocol/llm"
	"github.com/toolwell/toolwell/internal/search"
	"github.com/toolwell/toolwell/internal/state/catalog"
	"github.com/toolwell/toolwell/internal/store"
	"github.com/toolwell/toolwell/internal/tool"
)

const (
	// embeddingPatience is the longest that a search waits for the endpoint, in all.
	embeddingPatience = 2 * time.Second
	// embeddingTimeout lets a request go on without its search, since a local model may be loading.
	embeddingTimeout = time.Minute
	// embeddedChars keeps a text within the 512 tokens of small models, in any script.
	embeddedChars = 480
)

// embedder ranks tools by meaning, with the model that the settings name.
type embedder struct {
	background context.Context
	store      *store.Workspace
	current    atomic.Pointer[space]
}

// space is all that is known of one model's vectors. Other settings make another.
type space struct {
	endpoint   llm.Endpoint
	background context.Context
	retire     context.CancelFunc
	queries    queryVectors
	tools      toolVectors
}

func (e *embedder) open(ctx context.Context, workspace *store.Workspace) {
	e.background, e.store = ctx, workspace
}

// follow returns the space of a snapshot's model, or nil, and ends the work on any other.
func (e *embedder) follow(snapshot *catalog.Snapshot) *space {
	endpoint := snapshot.Model(snapshot.Settings.Embeddings)
	for {
		old := e.current.Load()
		if old == nil && endpoint.URL == "" || old != nil && old.endpoint == endpoint {
			return old
		}
		var s *space
		if endpoint.URL != "" {
			s = &space{endpoint: endpoint}
			s.background, s.retire = context.WithCancel(e.background)
		}
		if e.current.CompareAndSwap(old, s) && old != nil {
			old.retire()
		}
	}
}

// similarity compares a query with the tools of integrations, as far as it can in the time that a
// search has. It is nil if it cannot at all; the warning then says why.
func (e *embedder) similarity(ctx context.Context, live *catalog.Live, caller *tool.Caller, integrations []*catalog.Integration, query string) (_ search.Similarity, warning string) {
	s := e.follow(live.Load())
	if s == nil || len(integrations) == 0 || !strings.ContainsFunc(query, unicode.IsLetter) {
		return nil, ""
	}
	ctx, cancel := context.WithTimeout(ctx, embeddingPatience)
	defer cancel()
	asked, err := s.queryVector(ctx, embeddedText(query))
	if err != nil {
		return nil, fmt.Sprintf("embeddings: %v. Tools were ranked without them", err)
	}
	job := embedding{space: s, embedder: e, live: live, caller: caller, like: asked}
	shelves, warning := job.vectors(ctx, integrations)
	return func(h search.Hit) float32 { return shelves[h.Shard][h.Doc].Load().Cosine(asked) }, warning
}

func embeddedText(text string) string {
	return tool.Abridge(strings.Join(strings.Fields(tool.Abridge(text, 4*embeddedChars)), " "), embeddedChars)
}

// id names the vector of a text. Some servers have one model, and take any name for it.
func (s *space) id(text string) string {
	hash := sha256.Sum256([]byte(s.endpoint.URL + "\x00" + s.endpoint.Name + "\x00" + text))
	return hex.EncodeToString(hash[:16])
}

func (s *space) embed(texts []string) ([]*llm.Vector, error) {
	ctx, cancel := context.WithTimeoutCause(s.background, embeddingTimeout, errors.New("the endpoint did not answer within a minute"))
	defer cancel()
	return s.endpoint.Embed(ctx, texts)
}

// task is work that goes on in the background, whoever waits for it.
type task struct {
	began time.Time
	done  chan struct{}
	// These are set once it is done.
	ended time.Time
	err   error
}

func newTask() *task { return &task{began: time.Now(), done: make(chan struct{})} }

func (t *task) end(err error) {
	t.ended, t.err = time.Now(), err
	close(t.done)
}

func (t *task) isDone() bool {
	select {
	case <-t.done:
		return true
	default:
		return false
	}
}

// wait reports whether the task is done. Patience counts from its start, so only the first to wait pays it.
func (t *task) wait(ctx context.Context, patience time.Duration) bool {
	select {
	case <-t.done:
	case <-ctx.Done():
	case <-time.After(time.Until(t.began.Add(patience))):
	}
	return t.isDone()
}
