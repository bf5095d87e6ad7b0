package quickjs

import "encoding/binary"

// Value is a handle on a JavaScript value, or on the fact that an exception was thrown. Returning
// it from [Embedder.Serve] or passing it as an argument transfers its ownership.
type Value uint32

func (vm *VM) value(export string, args ...uint32) Value { return Value(vm.alloc(export, args...)) }

// Free releases the handle v.
func (vm *VM) Free(v Value) { vm.call("qjs_free_value", uint32(v)) }

// Undefined returns undefined.
func (vm *VM) Undefined() Value { return vm.value("qjs_get_undefined") }

// Bool returns true or false.
func (vm *VM) Bool(b bool) Value {
	if b {
		return vm.value("qjs_get_true")
	}
	return vm.value("qjs_get_false")
}

// String returns text as a string. Bytes that are not UTF-8 become U+FFFD.
func (vm *VM) String(text []byte) Value {
	address := vm.copyIn(text)
	defer vm.free(address)
	v := vm.value("qjs_new_string", address, u32(len(text)))
	if vm.call("qjs_is_exception", uint32(v)) != 0 {
		vm.Stop(ErrOutOfMemory)
	}
	return v
}

// text returns v as String(v) would.
func (vm *VM) text(v Value) []byte {
	address := vm.alloc("qjs_get_string_len", uint32(v), vm.scratch)
	defer vm.call("qjs_free_cstring", address)
	return vm.copyOut(address)
}

// HostFunction returns a function that calls [Embedder.Serve].
func (vm *VM) HostFunction() Value {
	const name = "host"
	address := vm.copyIn([]byte(name))
	defer vm.free(address)
	return vm.Must(vm.value("qjs_new_host_function", address, u32(len(name)), 0))
}

// Get returns a property of object.
func (vm *VM) Get(object Value, name string) Value {
	address := vm.copyIn([]byte(name))
	defer vm.free(address)
	return vm.value("qjs_get_prop_string", uint32(object), address)
}

// Call calls function, and frees args.
func (vm *VM) Call(function Value, args ...Value) Value {
	handles := make([]byte, 0, 4*len(args))
	for _, arg := range args {
		handles = binary.LittleEndian.AppendUint32(handles, uint32(arg))
	}
	address := vm.copyIn(handles)
	result := vm.value("qjs_call", uint32(function), uint32(vm.undefined), u32(len(args)), address)
	vm.free(address)
	for _, arg := range args {
		vm.Free(arg)
	}
	vm.noteThrow()
	return result
}

// Eval runs a script, which stack traces will call filename, and returns its last value.
func (vm *VM) Eval(source []byte, filename string) Value {
	code, name := vm.copyIn(source), vm.copyIn([]byte(filename))
	defer vm.free(code)
	defer vm.free(name)
	return vm.value("qjs_eval", code, u32(len(source)), name, 0)
}

// Compile turns a script into bytecode, without its source or line numbers.
func (vm *VM) Compile(source []byte) []byte {
	const stripSource, stripDebug = 1 << 4, 1 << 5
	code, name := vm.copyIn(source), vm.copyIn(nil)
	defer vm.free(code)
	defer vm.free(name)
	bytecode := vm.call("qjs_compile", code, u32(len(source)), name, 0, stripSource|stripDebug, vm.scratch)
	if bytecode == 0 {
		vm.stopWithException()
	}
	defer vm.free(bytecode)
	return vm.copyOut(bytecode)
}

// EvalBytecode is [VM.Eval] for what [VM.Compile] made with the same wasm. QuickJS trusts it.
func (vm *VM) EvalBytecode(bytecode []byte) Value {
	address := vm.copyIn(bytecode)
	defer vm.free(address)
	return vm.value("qjs_eval_bytecode", address, u32(len(bytecode)))
}
