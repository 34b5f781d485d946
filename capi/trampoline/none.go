//go:build !(amd64 && go1.26 && !go1.27 && linux && gc && !race && !asan && !msan)

package trampoline

// Address returns 0: this build has no trampoline, and every call uses cgo.
func Address() uintptr { return 0 }
