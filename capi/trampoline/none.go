//go:build !(amd64 && go1.26 && !go1.27 && linux && gc && !race && !asan && !msan)

package trampoline

// Without a trampoline, every call uses cgo.
func address() uintptr { return 0 }
