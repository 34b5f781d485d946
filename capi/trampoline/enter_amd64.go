//go:build go1.26 && !go1.27 && linux && gc && !race && !asan && !msan

package trampoline

// Built reports whether this toolchain and processor have a trampoline.
const Built = true

func address() uintptr

// enter has C's calling convention, and Go cannot call it.
func enter()
