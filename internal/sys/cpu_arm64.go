package sys

func stringCopy(dst, src uintptr, n int64) { Move(dst, src, n) }
