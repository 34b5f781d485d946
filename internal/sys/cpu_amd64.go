package sys

//go:noescape
func stringCopy(dst, src uintptr, n int64)
