// Package trampoline lets a C thread call a hot Go function in a few nanoseconds,
// where cgo takes fifty.
//
// The function runs on the thread's own stack, under the system goroutine (g0)
// that the runtime left in the thread's storage when it first came through cgo.
// The runtime believes the thread to be in C throughout, so the function must use
// nothing of it. That, and the layout assumed here, is proved for each build by
// package guard; the trampoline is built only where that test has passed.
package trampoline

import (
	"runtime/debug"
	"unsafe"
)

// Reserve is the stack that the trampoline demands. The deepest chain of hot
// calls fits in it, so no prologue finds the stack too small.
const Reserve = 32 << 10

// Declined is what the trampoline returns when it cannot call the function.
const Declined = 1

// Address returns the trampoline as a C function, or 0 if this build has none:
//
//	uint32_t enter(void *words, uintptr_t code)
func Address() uintptr {
	build, ok := debug.ReadBuildInfo()
	if !ok {
		return 0
	}
	for _, setting := range build.Settings {
		switch setting.Key {
		case "-gcflags", "-cover", "-pgo", "GOEXPERIMENT": // the code may not be what the guard saw
			return 0
		}
	}
	return address()
}

// Code returns the address of a top-level function's instructions.
func Code[Words any, Result ~uint32](twin func(*Words) Result) uintptr {
	return **(**uintptr)(unsafe.Pointer(&twin))
}
