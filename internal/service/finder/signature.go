package finder

import (
	"runtime"
	"sync"
	"weak"

	"github.com/toolwell/toolwell/internal/payload/signature"
	"github.com/toolwell/toolwell/internal/rawjson"
	"github.com/toolwell/toolwell/internal/state/catalog"
)

func readSignature(path string, input, output, observed rawjson.Value) *signature.Signature {
	if observed != nil {
		output = observed
	}
	s := signature.Read(path, input, output)
	s.Observed = observed != nil
	return s
}

// Signature returns a tool in one line of TypeScript.
func (f *Finder) Signature(t *catalog.Tool) string { return f.linesOf(t)[usualLine] }

// signatureCache holds each tool's rendered signature until the tool is garbage-collected, since building
// the schemas of ten tools of an API takes many times as long as a search.
var signatureCache sync.Map // a *cachedSignature for each weak.Pointer[catalog.Tool]

type cachedSignature struct {
	observed string
	lines    signatureLines
}

func (f *Finder) linesOf(t *catalog.Tool) *signatureLines {
	key, observed := weak.Make(t), f.observer.Shape(t.Path)
	if last, ok := signatureCache.Load(key); ok && last.(*cachedSignature).observed == string(observed) {
		return &last.(*cachedSignature).lines
	}
	cached := &cachedSignature{observed: string(observed)}
	s := readSignature(t.Path, t.InputSchema(), t.OutputSchema(), observed.Schema())
	for i, room := range lineBytes {
		cached.lines[i] = s.Write(len(t.Path)+room.size, len(t.Path)+room.most)
	}
	if _, replaced := signatureCache.Swap(key, cached); !replaced {
		runtime.AddCleanup(t, signatureCache.Delete, any(key))
	}
	return &cached.lines
}
