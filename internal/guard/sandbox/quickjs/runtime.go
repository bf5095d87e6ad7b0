// Package quickjs drives the WebAssembly build of QuickJS from the npm package quickjs-wasi.
//
// The module must be metered (see ../gen), because nothing else can stop it: Go does not preempt
// compiled wasm, and many builtins never poll the engine's own interrupt hook.
package quickjs

import (
	"context"
	"errors"
	"fmt"
	"runtime"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/experimental"
)

const pageSize = 64 << 10

// Runtime holds the machine code that every [VM] shares. It is safe for concurrent use.
type Runtime struct {
	wazero wazero.Runtime
	module wazero.CompiledModule
	cache  wazero.CompilationCache // nil without a disk cache
	heap   int
}

// NewRuntime compiles wasm for VMs with a heap of at most heap bytes each. It keeps the machine
// code under cacheDir, unless that is "" or cannot be used.
func NewRuntime(ctx context.Context, wasm []byte, heap int, cacheDir string) (*Runtime, error) {
	if disk, ok := openDiskCache(cacheDir); ok {
		if cache, err := wazero.NewCompilationCacheWithDir(disk.codeDir()); err == nil {
			if r, err := compile(ctx, wasm, heap, cache); err == nil {
				disk.saveChecksums()
				return r, nil
			}
		}
	}
	return compile(ctx, wasm, heap, nil)
}

func compile(ctx context.Context, wasm []byte, heap int, cache wazero.CompilationCache) (*Runtime, error) {
	r := &Runtime{cache: cache, heap: heap}
	r.wazero = wazero.NewRuntimeWithConfig(ctx, wazero.NewRuntimeConfig().
		WithMemoryLimitPages(u32(r.memorySize()/pageSize)).
		WithCompilationCache(cache))
	err := defineImports(ctx, r.wazero)
	if err == nil {
		r.module, err = r.wazero.CompileModule(experimental.WithCompilationWorkers(ctx, runtime.GOMAXPROCS(0)), wasm)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("compiling QuickJS: %w", err), r.Close())
	}
	return r, nil
}

// memorySize is the ceiling of a VM's linear memory. Beside the heap it has room for the C stack,
// for fragmentation and for text on its way in.
func (r *Runtime) memorySize() int {
	return (r.heap + max(r.heap/2, 4<<20)) / pageSize * pageSize
}

// Close frees the machine code. Every VM must have been closed.
func (r *Runtime) Close() error {
	err := r.wazero.Close(context.Background())
	if r.cache != nil {
		err = errors.Join(err, r.cache.Close(context.Background()))
	}
	return err
}

// u32 narrows a size, an address or a result to the width that it has in the guest.
func u32[N int | uint64](n N) uint32 { return uint32(n) }
