package quickjs

import (
	"context"
	"crypto/rand"
	"time"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
)

// WASI's error numbers.
const (
	success  = 0
	badFile  = 8
	badFault = 21
)

type vmKey struct{}

// defineImports gives the guest all that it can reach. Wazero's WASI is left out on purpose, so
// that there is no file, socket or environment to configure wrongly.
func defineImports(ctx context.Context, r wazero.Runtime) error {
	const i32, i64 = api.ValueTypeI32, api.ValueTypeI64
	env, wasi := r.NewHostModuleBuilder("env"), r.NewHostModuleBuilder("wasi_snapshot_preview1")
	define := func(module wazero.HostModuleBuilder, name string, f func(*VM, []uint64) uint64, params ...api.ValueType) {
		module.NewFunctionBuilder().WithGoFunction(api.GoFunc(func(ctx context.Context, stack []uint64) {
			stack[0] = f(ctx.Value(vmKey{}).(*VM), stack)
		}), params, []api.ValueType{i32}).Export(name)
	}
	always := func(result uint64) func(*VM, []uint64) uint64 {
		return func(*VM, []uint64) uint64 { return result }
	}

	define(env, "host_interrupt", (*VM).onPoll)
	define(env, "host_call", (*VM).onCall, i32, i32, i32, i32, i32)
	define(env, "host_get_timezone_offset", always(0), i32, i32)
	define(env, "host_module_normalize", always(0), i32, i32)
	define(env, "host_module_load", always(0), i32, i32)
	env.NewFunctionBuilder().WithGoFunction(api.GoFunc(func(ctx context.Context, stack []uint64) {
		ctx.Value(vmKey{}).(*VM).embedder.Rejected(Value(u32(stack[0])), Value(u32(stack[1])), u32(stack[2]) != 0)
	}), []api.ValueType{i32, i32, i32}, nil).Export("host_promise_rejection")

	define(wasi, "clock_time_get", (*VM).onClock, i32, i64, i32)
	define(wasi, "random_get", (*VM).onRandom, i32, i32)
	define(wasi, "fd_close", always(badFile), i32)
	define(wasi, "fd_fdstat_get", always(badFile), i32, i32)
	define(wasi, "fd_seek", always(badFile), i32, i64, i32, i32)
	define(wasi, "fd_write", always(badFile), i32, i32, i32, i32)

	if _, err := env.Instantiate(ctx); err != nil {
		return err
	}
	_, err := wasi.Instantiate(ctx)
	return err
}

// onPoll is called by the metering code, which traps unless the result is zero. JavaScript cannot catch a trap.
func (vm *VM) onPoll([]uint64) uint64 {
	if vm.err == nil {
		vm.Stop(vm.embedder.Poll())
	}
	if vm.err != nil {
		return 1
	}
	return 0
}

func (vm *VM) onCall(params []uint64) uint64 {
	count, handles := u32(params[3]), u32(params[4])
	var args Args
	for i := range min(count, u32(len(args))) {
		args[i] = vm.text(Value(vm.readUint32(handles + 4*i)))
	}
	// Work in the host burns no fuel, so a loop of costly requests would rarely be polled.
	if vm.onPoll(nil) != 0 {
		return 0
	}
	return uint64(vm.embedder.Serve(args))
}

func (vm *VM) onClock(params []uint64) uint64 {
	const realtime = 0
	now := time.Now().UnixNano()
	if u32(params[0]) != realtime {
		now = int64(time.Since(vm.started))
	}
	if !vm.module.Memory().WriteUint64Le(u32(params[2]), api.EncodeI64(now)) {
		return badFault
	}
	return success
}

func (vm *VM) onRandom(params []uint64) uint64 {
	buffer, ok := vm.module.Memory().Read(u32(params[0]), u32(params[1]))
	if !ok {
		return badFault
	}
	_, _ = rand.Read(buffer) // never fails
	return success
}
