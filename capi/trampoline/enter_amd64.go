//go:build go1.26 && !go1.27 && linux && gc && !race && !asan && !msan

package trampoline

// Address returns the trampoline as a C function, or 0 if this build has none:
//
//	uint32_t enter(void *words, uintptr_t code)
func Address() uintptr

// enter has C's calling convention, and Go cannot call it.
func enter()
