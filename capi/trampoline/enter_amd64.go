//go:build go1.26 && !go1.27 && linux && gc && !race && !asan && !msan

package trampoline

// Built reports whether this toolchain and processor have a trampoline.
const Built = true

func address() uintptr
