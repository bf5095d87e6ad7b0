package api

import (
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/toolwell/toolwell/internal/apitypes"
	"github.com/toolwell/toolwell/internal/state/audit"
	"github.com/toolwell/toolwell/internal/version"
)

const prometheusText = "text/plain; version=0.0.4; charset=utf-8"

// bucketMillis are the histogram's bounds. Each must be a bound of the audit log's own latency buckets.
var bucketMillis = []int64{1, 5, 10, 25, 50, 100, 250, 500, 1000, 2500, 5000, 10_000, 30_000, 60_000}

// exposition holds samples for Prometheus's text format. Prometheus's client library is not used, since its
// initialisation would slow every run of the CLI. Labels are only ever names that need no escaping.
type exposition map[string]map[string]float64 // by metric, then by suffix and labels

var families = []struct{ name, kind, help string }{
	{"toolwell_info", "gauge", "The version."},
	{"toolwell_calls_total", "counter", "Calls of tools, by outcome."},
	{"toolwell_call_duration_seconds", "histogram", "The time of the calls that were not denied."},
	{"toolwell_context_bytes_total", "counter", "Bytes that agents were sent, and would have been by connecting directly."},
	{"toolwell_model_tokens_total", "counter", "Tokens of the chat endpoint, as providers reported them."},
	{"toolwell_integration_up", "gauge", "1 if the last thing tried with an enabled integration worked."},
	{"toolwell_integration_tools", "gauge", "The tools of an enabled integration."},
	{"go_goroutines", "gauge", "Goroutines that exist."},
	{"go_memstats_heap_alloc_bytes", "gauge", "Bytes of allocated heap objects."},
}

func (e exposition) add(name string, value float64, format string, labels ...any) {
	if e[name] == nil {
		e[name] = map[string]float64{}
	}
	e[name][fmt.Sprintf(format, labels...)] += value
}

func (a *API) metrics(x exchange, _, _ none, out stream[string]) error {
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	e := exposition{}
	e.add("toolwell_info", 1, "{version=%q}", version.Number)
	e.add("go_goroutines", float64(runtime.NumGoroutine()), "")
	e.add("go_memstats_heap_alloc_bytes", float64(memory.HeapAlloc), "")
	workspaces := []*API{a}
	if x.host.Team != nil && x.caller.IsOperator() {
		workspaces = x.host.Team.Opened()
	}
	for _, w := range workspaces {
		var label string
		if x.host.Team != nil {
			label = fmt.Sprintf("workspace=%q,", w.Identity.Workspace())
		}
		for _, reading := range w.Audit.Readings() {
			e.addUsage(label, reading)
		}
		for _, in := range w.Admin.Integrations.List(x.caller) {
			if in.Enabled {
				e.add("toolwell_integration_up", oneIf(in.Status == apitypes.StatusReady), "{%sintegration=%q}", label, in.Name)
				e.add("toolwell_integration_tools", float64(in.Tools), "{%sintegration=%q}", label, in.Name)
			}
		}
	}
	e.write(out)
	return nil
}

func oneIf(holds bool) float64 { return map[bool]float64{true: 1}[holds] }

func (e exposition) addUsage(label string, r audit.Reading) {
	e.add("toolwell_context_bytes_total", float64(r.SentBytes), `{%skind="sent"}`, label)
	e.add("toolwell_context_bytes_total", float64(r.DirectBytes), `{%skind="direct"}`, label)
	e.add("toolwell_model_tokens_total", float64(r.InputTokens), `{%skind="input"}`, label)
	e.add("toolwell_model_tokens_total", float64(r.OutputTokens), `{%skind="output"}`, label)
	if r.Calls == 0 {
		return
	}
	calls := float64(r.Calls)
	e.add("toolwell_calls_total", calls, "{%sintegration=%q,outcome=%q}", label, r.Name, r.Outcome)
	if r.Outcome == apitypes.OutcomeDenied {
		return
	}
	const histogram = "toolwell_call_duration_seconds"
	for _, millis := range bucketMillis {
		e.add(histogram, calls*oneIf(r.AtMost <= millis*1000), `_bucket{%sintegration=%q,le="%g"}`, label, r.Name, float64(millis)/1000)
	}
	e.add(histogram, calls, `_bucket{%sintegration=%q,le="+Inf"}`, label, r.Name)
	e.add(histogram, calls, "_count{%sintegration=%q}", label, r.Name)
	e.add(histogram, (time.Duration(r.Micros) * time.Microsecond).Seconds(), "_sum{%sintegration=%q}", label, r.Name)
}

func (e exposition) write(out stream[string]) {
	// Buckets must be in rising order, so each bound is padded until it sorts as a number.
	order := func(series string) string {
		rest, bound, _ := strings.Cut(series, `,le="`)
		whole, fraction, _ := strings.Cut(strings.TrimSuffix(bound, `"}`), ".")
		return fmt.Sprintf("%s %5s.%s", rest, whole, fraction)
	}
	for _, family := range families {
		out.send("# HELP " + family.name + " " + family.help)
		out.send("# TYPE " + family.name + " " + family.kind)
		for _, series := range slices.SortedFunc(maps.Keys(e[family.name]), func(a, b string) int { return strings.Compare(order(a), order(b)) }) {
			out.send(fmt.Sprintf("%s%s %g", family.name, series, e[family.name][series]))
		}
	}
}
