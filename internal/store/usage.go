package store

import (
	"context"
	"database/sql"
	"fmt"
	"time"
)

// UsageKey is what usage is summed by.
type UsageKey struct {
	// At is the start of a minute, in milliseconds since 1970.
	At                                            int64
	Caller, LLMClient, Integration, Path, Outcome string
	// AtMost is the upper bound of the calls' latency bucket, in microseconds.
	AtMost int64
}

// Usage is the totals for some calls and completions.
type Usage struct {
	Calls, Micros int64
	// DirectBytes would have entered an agent's context without Toolwell, and SentBytes did.
	DirectBytes, SentBytes                 int64
	Completions, InputTokens, OutputTokens int64
}

// Plus adds two sums.
func (u Usage) Plus(more Usage) Usage {
	return Usage{
		u.Calls + more.Calls, u.Micros + more.Micros, u.DirectBytes + more.DirectBytes, u.SentBytes + more.SentBytes,
		u.Completions + more.Completions, u.InputTokens + more.InputTokens, u.OutputTokens + more.OutputTokens,
	}
}

func (w *Workspace) addUsage(ctx context.Context, tx *sql.Tx, usage map[UsageKey]Usage) error {
	for key, u := range usage {
		if _, err := tx.ExecContext(ctx, `
			INSERT INTO usage (workspace, at, caller, llm_client, integration, path, outcome, at_most,
				calls, micros, direct_bytes, sent_bytes, completions, input_tokens, output_tokens)
			VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15)
			ON CONFLICT (workspace, at, caller, llm_client, integration, path, outcome, at_most) DO UPDATE SET
				calls = usage.calls + $9, micros = usage.micros + $10,
				direct_bytes = usage.direct_bytes + $11, sent_bytes = usage.sent_bytes + $12,
				completions = usage.completions + $13, input_tokens = usage.input_tokens + $14, output_tokens = usage.output_tokens + $15`,
			w.Name, key.At, key.Caller, key.LLMClient, key.Integration, key.Path, key.Outcome, key.AtMost,
			u.Calls, u.Micros, u.DirectBytes, u.SentBytes, u.Completions, u.InputTokens, u.OutputTokens); err != nil {
			return err
		}
	}
	return nil
}

// Grouping is the SQL expression that the rows of a report are grouped by.
type Grouping string

// The groupings, beside [ByStep].
const (
	ByCaller      Grouping = "caller"
	ByLLMClient   Grouping = "llm_client"
	ByIntegration Grouping = "integration"
	ByPath        Grouping = "path"
)

// ByStep groups by time. A group's name is its start, in milliseconds since 1970.
func ByStep(step time.Duration) Grouping {
	return Grouping(fmt.Sprintf("at - at %% %d", step.Milliseconds()))
}

// UsageRow is the usage of one group, for one outcome and one latency bucket.
type UsageRow struct {
	Name, Outcome string
	AtMost        int64
	Usage
}

// Usage sums the usage since a time. Rows are ordered by latency bucket, fastest first.
func (w *Workspace) Usage(ctx context.Context, since time.Time, by Grouping) ([]UsageRow, error) {
	return collect(ctx, w.db, func(r *UsageRow) []any {
		return []any{&r.Name, &r.Outcome, &r.AtMost, &r.Calls, &r.Micros, &r.DirectBytes, &r.SentBytes, &r.Completions, &r.InputTokens, &r.OutputTokens}
	}, `SELECT `+string(by)+`, outcome, at_most, SUM(calls), SUM(micros), SUM(direct_bytes), SUM(sent_bytes),
			SUM(completions), SUM(input_tokens), SUM(output_tokens)
		FROM usage WHERE workspace = $1 AND at >= $2 GROUP BY 1, 2, 3 ORDER BY 3`, w.Name, since.UnixMilli())
}
