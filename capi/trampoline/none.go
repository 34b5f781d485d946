//go:build !(amd64 && go1.26 && !go1.27 && linux && gc && !race && !asan && !msan)

package trampoline

// Built reports whether this toolchain and processor have a trampoline.
const Built = false

func address() uintptr { return 0 }
