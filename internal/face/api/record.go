package api

import (
	"cmp"
	"strings"
	"time"

	"github.com/toolwell/toolwell/internal/apitypes"
	"github.com/toolwell/toolwell/internal/state/audit"
	"github.com/toolwell/toolwell/internal/system/logbook"
)

// change runs do, which makes a change and may describe it in x.subject, and enters it in the audit log.
func (a *API) change(x exchange, action string, do func() error) error {
	began := time.Now()
	err := do()
	a.recordChange(x, began, action, cmp.Or(err, x.subject.failure))
	return err
}

// recordChange returns once the entry is stored, so that no change is acknowledged without one.
func (a *API) recordChange(x exchange, began time.Time, change string, failure error) {
	if x.subject.unchanged {
		return
	}
	entry := apitypes.AuditEntry{Action: change, Integration: x.subject.integration, Outcome: audit.OutcomeOf(failure), Detail: x.subject.detail}
	if failure != nil {
		cause, _, _ := strings.Cut(failure.Error(), "\n")
		entry.Detail = strings.TrimPrefix(entry.Detail+": "+cause, ": ")
	}
	entry.Detail = a.Gateway.Redact(entry.Detail)
	a.Audit.Record(x.caller, began, entry)
	if err := a.Audit.Flush(); err != nil {
		a.Logs.Add(logbook.Daemon, err.Error())
	}
}
