//go:build !amd64

package datatype

import "unsafe"

// Without masked moves nothing calls the functions below.
var hasMaskedMoves = false

func permute(unsafe.Pointer, int64, uint64, unsafe.Pointer, int64, uint64, *[windowBytes]uint8, int64) {
}

func moveMasked(uintptr, *int64, *int64, unsafe.Pointer, int64, direction) (parts int, bytes int64) {
	return 0, 0
}

func sift(*sieve, uintptr, int64) {}
