package store

import (
	"context"
	"time"
)

// Spend counts a call against a token's quotas, unless the token has already made perMinute calls in this
// minute or perDay calls on this UTC day. On a refusal, dayIsFull says whether the daily quota was the
// reason. Replicas share the counts.
func (w *Workspace) Spend(ctx context.Context, token string, at time.Time, perMinute, perDay int64) (spent, dayIsFull bool, err error) {
	// A replica whose clock lags must not reset the counts by going back to an earlier minute.
	const inMinute, inDay = `CASE WHEN quotas.minute >= $3 THEN quotas.in_minute ELSE 0 END`, `CASE WHEN quotas.minute / 1440 >= $3 / 1440 THEN quotas.in_day ELSE 0 END`
	minute := at.Unix() / 60
	spent, err = anyRowAffected(w.db.ExecContext(ctx, `
		INSERT INTO quotas (workspace, token, minute, in_minute, in_day) VALUES ($1, $2, $3, 1, 1)
		ON CONFLICT (workspace, token) DO UPDATE SET
			minute = CASE WHEN quotas.minute > $3 THEN quotas.minute ELSE $3 END, in_minute = `+inMinute+` + 1, in_day = `+inDay+` + 1
		WHERE `+inMinute+` < $4 AND `+inDay+` < $5`, w.Name, token, minute, perMinute, perDay))
	if err == nil && !spent {
		err = w.db.QueryRowContext(ctx, `SELECT in_day >= $3 FROM quotas WHERE workspace = $1 AND token = $2`, w.Name, token, perDay).Scan(&dayIsFull)
	}
	return spent, dayIsFull, err
}
