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

// written holds the last writing of each tool's signature for as long as the tool is in use, since
// building the schemas of ten tools of an API takes many times as long as a search.
var written sync.Map // a *writing for each weak.Pointer[catalog.Tool]

type writing struct {
	observed string
	lines    signatureLines
}

func (f *Finder) linesOf(t *catalog.Tool) *signatureLines {
	key, observed := weak.Make(t), f.observer.Shape(t.Path)
	if last, ok := written.Load(key); ok && last.(*writing).observed == string(observed) {
		return &last.(*writing).lines
	}
	w := &writing{observed: string(observed)}
	s := readSignature(t.Path, t.InputSchema(), t.OutputSchema(), observed.Schema())
	for i, room := range lineBytes {
		w.lines[i] = s.Write(len(t.Path)+room.size, len(t.Path)+room.most)
	}
	if _, replaced := written.Swap(key, w); !replaced {
		runtime.AddCleanup(t, written.Delete, any(key))
	}
	return &w.lines
}
