//go:build !amd64

package reduce

// Other processors have only the kernels in Go.

var routines [16][16]uint8

func bestVectors() vectorSet { return noVectors }

func applyVectors(uint8, uintptr, uintptr, uintptr, uintptr) {}

func applyExtended(code, uintptr, uintptr, uintptr, uintptr) bool { return false }
