//go:build !amd64

package pgas

// Shortcuts returns zeros: only amd64 has any.
func Shortcuts() (direct, quiet uintptr) { return 0, 0 }
