package audit

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/toolwell/toolwell/internal/store"
)

const (
	// bytesPerToken is a rule of thumb for English and JSON.
	bytesPerToken = 4
	topTools      = 20
	maxSteps      = 96
)

// Stats sums up the usage of a workspace. Each of its lists has the busiest first.
type Stats struct {
	Since time.Time `json:"since"`
	Sum
	Integrations []Group `json:"integrations"`
	Tools        []Group `json:"tools"`
	Callers      []Group `json:"callers"`
	LLMClients   []Group `json:"llmClients"`
	// Timeline has a sum for every step of time, oldest first.
	StepSeconds int    `json:"stepSeconds"`
	Timeline    []Step `json:"timeline"`
}

// Group is the usage of one integration, tool, caller or LLMClient.
type Group struct {
	Name string `json:"name"`
	Sum
}

// Step is the usage from one time to the next.
type Step struct {
	Time time.Time `json:"time"`
	Sum
}

// Sum is usage. Calls includes those that failed or were denied.
type Sum struct {
	Calls   int64   `json:"calls"`
	Errors  int64   `json:"errors"`
	Denied  int64   `json:"denied"`
	Latency Latency `json:"latency"`
	Context Context `json:"context,omitzero"`
	Chat    Chat    `json:"chat,omitzero"`
}

// Latency is that of the calls that were not denied, in milliseconds.
type Latency struct {
	P50 float64 `json:"p50"`
	P95 float64 `json:"p95"`
	P99 float64 `json:"p99"`
}

// Context compares what agents got with what they would have got by connecting directly.
type Context struct {
	DirectBytes          int64 `json:"directBytes"`
	SentBytes            int64 `json:"sentBytes"`
	SavedBytes           int64 `json:"savedBytes"`
	EstimatedTokensSaved int64 `json:"estimatedTokensSaved"`
}

// Chat is the use of models through the chat endpoint, as their providers reported it.
type Chat struct {
	Completions  int64 `json:"completions"`
	InputTokens  int64 `json:"inputTokens"`
	OutputTokens int64 `json:"outputTokens"`
}

// Stats sums up from the minute of a time on.
func (l *Log) Stats(ctx context.Context, since time.Time) (Stats, error) {
	now := time.Now()
	if oldest := now.Add(-store.MaxAuditAge); since.Before(oldest) {
		since = oldest
	}
	since = since.UTC().Truncate(time.Minute)
	step := stepFor(now.Sub(since))
	stats := Stats{Since: since, StepSeconds: int(step.Seconds())}
	if err := l.Flush(); err != nil {
		return stats, err
	}
	for by, into := range map[store.Grouping]*[]Group{
		store.ByIntegration: &stats.Integrations, store.ByPath: &stats.Tools, store.ByCaller: &stats.Callers, store.ByLLMClient: &stats.LLMClients,
	} {
		rows, err := l.store.Usage(ctx, since, by)
		if err != nil {
			return stats, err
		}
		for name, rows := range byName(rows) {
			group := Group{name, sum(rows)}
			if by == store.ByIntegration || by == store.ByPath {
				group.Context = Context{} // what is sent belongs to no one tool
			}
			if name != "" {
				*into = append(*into, group)
			}
		}
		slices.SortFunc(*into, func(a, b Group) int { return cmp.Or(cmp.Compare(b.Calls, a.Calls), cmp.Compare(a.Name, b.Name)) })
	}
	stats.Tools = stats.Tools[:min(len(stats.Tools), topTools)]

	rows, err := l.store.Usage(ctx, since, store.ByStep(step))
	steps := byName(rows)
	for at := since.Truncate(step); at.Before(now); at = at.Add(step) {
		stats.Timeline = append(stats.Timeline, Step{at, sum(steps[strconv.FormatInt(at.UnixMilli(), 10)])})
	}
	stats.Sum = sum(rows)
	return stats, err
}

func stepFor(span time.Duration) time.Duration {
	for _, step := range []time.Duration{time.Minute, 5 * time.Minute, 30 * time.Minute, 2 * time.Hour} {
		if span <= step*maxSteps {
			return step
		}
	}
	return 24 * time.Hour
}

func byName(rows []store.UsageRow) map[string][]store.UsageRow {
	groups := map[string][]store.UsageRow{}
	for _, row := range rows {
		groups[row.Name] = append(groups[row.Name], row)
	}
	return groups
}

// sum takes rows from the fastest to the slowest.
func sum(rows []store.UsageRow) (s Sum) {
	var all store.Usage
	for _, row := range rows {
		switch all = all.Plus(row.Usage); row.Outcome {
		case Failed:
			s.Errors += row.Calls
		case Denied:
			s.Denied += row.Calls
		}
	}
	// A percentile is the mean of the row in which it lies.
	percentile := func(share float64) float64 {
		rank := int64(math.Ceil(share * float64(all.Calls-s.Denied)))
		for _, row := range rows {
			if row.Outcome == Denied || row.Calls == 0 {
				continue
			}
			if rank -= row.Calls; rank <= 0 {
				return float64(row.Micros/row.Calls) / 1000
			}
		}
		return 0
	}
	saved := all.DirectBytes - all.SentBytes
	s.Calls, s.Latency = all.Calls, Latency{percentile(0.5), percentile(0.95), percentile(0.99)}
	s.Context = Context{all.DirectBytes, all.SentBytes, saved, saved / bytesPerToken}
	s.Chat = Chat{all.Completions, all.InputTokens, all.OutputTokens}
	return s
}
