package reduce

import "golang.org/x/sys/cpu"

//go:generate go -C generate run . -out ../routines_amd64.s

const (
	avx2 = noVectors + 1 + iota
	avx512
)

func bestVectors() vectorSet {
	switch {
	case cpu.X86.HasAVX512BW && cpu.X86.HasAVX512DQ && cpu.X86.HasAVX512VL:
		return avx512
	case cpu.X86.HasAVX2:
		return avx2
	}
	return noVectors
}

// applyVectors runs a routine on a positive multiple of vectorBytes. Hot.
func applyVectors(routine uint8, dst, a, b, n uintptr) {
	if vectors == avx512 {
		applyAVX512(routine, dst, a, b, n)
	} else {
		applyAVX2(routine, dst, a, b, n)
	}
}

// applyExtended lets the x87 apply an operator, and reports whether it could. Hot.
func applyExtended(c code, dst, a, b, n uintptr) bool {
	if c != sum && c != prod {
		return false
	}
	x87(dst, a, b, n, c == prod)
	return true
}

func x87(dst, a, b, n uintptr, multiply bool)
