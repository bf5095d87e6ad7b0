package audit

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/toolwell/toolwell/internal/apitypes"
	"github.com/toolwell/toolwell/internal/store"
)

const (
	// bytesPerToken is a rule of thumb for English and JSON.
	bytesPerToken = 4
	topTools      = 20
	maxSteps      = 96
)

// Stats sums up from the minute of a time on.
func (l *Log) Stats(ctx context.Context, since time.Time) (apitypes.Stats, error) {
	now := time.Now()
	if oldest := now.Add(-store.MaxAuditAge); since.Before(oldest) {
		since = oldest
	}
	since = since.UTC().Truncate(time.Minute)
	step := stepFor(now.Sub(since))
	stats := apitypes.Stats{Since: since, StepSeconds: int(step.Seconds())}
	if err := l.Flush(); err != nil {
		return stats, err
	}
	for by, into := range map[store.Grouping]*[]apitypes.UsageGroup{
		store.ByIntegration: &stats.Integrations, store.ByPath: &stats.Tools, store.ByCaller: &stats.Callers, store.ByLLMClient: &stats.LLMClients,
	} {
		rows, err := l.store.Usage(ctx, since, by)
		if err != nil {
			return stats, err
		}
		for name, rows := range byName(rows) {
			group := apitypes.UsageGroup{Name: name, Usage: sum(rows)}
			if by == store.ByIntegration || by == store.ByPath {
				group.Context = apitypes.ContextUsage{} // what is sent belongs to no one tool
			}
			if name != "" {
				*into = append(*into, group)
			}
		}
		slices.SortFunc(*into, func(a, b apitypes.UsageGroup) int {
			return cmp.Or(cmp.Compare(b.Calls, a.Calls), cmp.Compare(a.Name, b.Name))
		})
	}
	stats.Tools = stats.Tools[:min(len(stats.Tools), topTools)]

	rows, err := l.store.Usage(ctx, since, store.ByStep(step))
	steps := byName(rows)
	for at := since.Truncate(step); at.Before(now); at = at.Add(step) {
		stats.Timeline = append(stats.Timeline, apitypes.UsageStep{Time: at, Usage: sum(steps[strconv.FormatInt(at.UnixMilli(), 10)])})
	}
	stats.Usage = sum(rows)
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
func sum(rows []store.UsageRow) (s apitypes.Usage) {
	var all store.Usage
	for _, row := range rows {
		all = all.Plus(row.Usage)
		switch row.Outcome {
		case apitypes.OutcomeError:
			s.Errors += row.Calls
		case apitypes.OutcomeDenied:
			s.Denied += row.Calls
		}
	}
	// A percentile is the mean of the row in which it lies.
	percentile := func(share float64) float64 {
		rank := int64(math.Ceil(share * float64(all.Calls-s.Denied)))
		for _, row := range rows {
			if row.Outcome == apitypes.OutcomeDenied || row.Calls == 0 {
				continue
			}
			if rank -= row.Calls; rank <= 0 {
				return float64(row.Micros/row.Calls) / 1000
			}
		}
		return 0
	}
	saved := all.DirectBytes - all.SentBytes
	s.Calls, s.Latency = all.Calls, apitypes.Latency{P50: percentile(0.5), P95: percentile(0.95), P99: percentile(0.99)}
	s.Context = apitypes.ContextUsage{DirectBytes: all.DirectBytes, SentBytes: all.SentBytes, SavedBytes: saved, EstimatedTokensSaved: saved / bytesPerToken}
	s.Chat = apitypes.ChatUsage{Completions: all.Completions, InputTokens: all.InputTokens, OutputTokens: all.OutputTokens}
	return s
}
