package code

import (
	"math"
	"sync"

	"github.com/toolwell/toolwell/internal/rawjson"
)

// progress adds up the progress of a snippet's calls, since an agent expects one figure that only rises.
type progress struct {
	mu           sync.Mutex
	done, total  float64
	withoutTotal int // calls that report no total
}

// forCall returns the progress function of one call.
func (p *progress) forCall(report func(rawjson.Object)) func(rawjson.Object) {
	var done, total float64
	var withoutTotal bool
	return func(params rawjson.Object) {
		p.mu.Lock()
		defer p.mu.Unlock()
		nowDone := max(done, rawjson.View(params.Get("progress")).Float())
		nowTotal := rawjson.View(params.Get("total")).Float()
		if max(nowDone, math.Abs(nowTotal)) > math.MaxInt64 { // a sum of such numbers could overflow to infinity, which is not JSON
			return
		}
		p.done, p.total, done, total = p.done+nowDone-done, p.total+nowTotal-total, nowDone, nowTotal
		if params.Get("total") == nil && !withoutTotal {
			withoutTotal = true
			p.withoutTotal++
		}
		params = params.With("progress", rawjson.Marshal(p.done)).Without("total")
		if p.withoutTotal == 0 {
			params = params.With("total", rawjson.Marshal(p.total))
		}
		report(params)
	}
}
