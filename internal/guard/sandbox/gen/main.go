// Gen builds the sandbox's embedded assets from ../js and from the npm packages: the metered
// QuickJS, and each script as bytecode for it. Run it through go generate, after npm ci.
package main

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/toolwell/toolwell/internal/guard/sandbox/quickjs"
)

// The qjs_* exports are internals of the package, so read its changes before moving this pin.
const (
	wasmFile   = "../../../node_modules/quickjs-wasi/quickjs.wasm"
	wasmSHA256 = "4dc2ff0d041a35fa89e2b08158c4fd4b625aafd134a297eb8da33a99f776ee21"
)

func main() {
	if err := generate(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func generate(ctx context.Context) error {
	wasm, err := os.ReadFile(wasmFile)
	if err != nil {
		return fmt.Errorf("%w; run npm ci first", err)
	}
	if sum := fmt.Sprintf("%x", sha256.Sum256(wasm)); sum != wasmSHA256 {
		return fmt.Errorf("%s has the SHA-256 %s, not the pinned %s", wasmFile, sum, wasmSHA256)
	}
	wasm, err = meter(wasm)
	if err != nil {
		return err
	}
	if err := writeAsset("quickjs.wasm", wasm); err != nil {
		return err
	}

	runtime, err := quickjs.NewRuntime(ctx, wasm, 64<<20, "")
	if err != nil {
		return err
	}
	defer runtime.Close()
	entries, err := filepath.Glob("js/entries/*.ts")
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if err := buildScript(ctx, runtime, entry); err != nil {
			return fmt.Errorf("%s: %w", entry, err)
		}
	}
	return nil
}

// buildScript makes bytecode that evaluates to a function from the host function to the entry's
// default export.
func buildScript(ctx context.Context, runtime *quickjs.Runtime, entry string) error {
	esbuild := exec.CommandContext(ctx, "npx", "--no", "--", "esbuild", entry,
		"--bundle", "--minify", "--target=es2024", "--global-name=bundle", "--legal-comments=none", "--log-level=warning")
	esbuild.Stderr = os.Stderr
	bundle, err := esbuild.Output()
	if err != nil {
		return err
	}
	vm, err := runtime.NewVM(compilerOnly{})
	if err != nil {
		return err
	}
	bytecode := vm.Compile(fmt.Appendf(nil, `(host) => { "use strict"; %s; return bundle.default }`, bundle))
	if err := errors.Join(vm.Err(), vm.Close()); err != nil {
		return err
	}
	name := filepath.Base(entry)
	return writeAsset(name[:len(name)-len(".ts")]+".qjsc", bytecode)
}

func writeAsset(name string, data []byte) error {
	return os.WriteFile(filepath.Join("assets", name), data, 0o644) //nolint:gosec // a source file
}

// compilerOnly embeds a VM that runs no JavaScript, and so can only be polled.
type compilerOnly struct{ quickjs.Embedder }

func (compilerOnly) Poll() error { return nil }
