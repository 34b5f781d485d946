package reduce

import "golang.org/x/sys/cpu"

//go:generate go -C generate run . -out ../routines_amd64.s

const (
	avx2 = noVectors + 1 + iota
	avx512
)

func bestVectors() vectorSet {
	switch {
	case cpu.X86.HasAVX512BW && cpu.X86.HasAVX512DQ && cpu.X86.HasAVX512VL && cpu.X86.HasBMI2:
		return avx512
	case cpu.X86.HasAVX2:
		return avx2
	}
	return noVectors
}

// vectorPart is how many of n bytes the routines take. A masked tail is slow to read back,
// so a few elements are better done one by one. Hot.
func (k Kernel) vectorPart(n uintptr) uintptr {
	const fewest = 8
	if vectors == avx512 && n%vectorBytes >= fewest*uintptr(k.Width()) {
		return n
	}
	return n &^ (vectorBytes - 1)
}

// applyVectors runs a routine on a positive vectorPart. Hot.
func applyVectors(routine uint8, dst, a, b, n uintptr) {
	if vectors == avx512 {
		applyAVX512(routine, dst, a, b, n)
	} else {
		applyAVX2(routine, dst, a, b, n)
	}
}

// applyExtended lets the x87 apply an operator, and reports whether it could. Hot.
func applyExtended(c code, dst, a, b, n uintptr) bool {
	switch c {
	case sum, prod:
		x87(dst, a, b, n, c == prod)
	case complexProd:
		x87Complex(dst, a, b, n)
	default:
		return false
	}
	return true
}

func x87(dst, a, b, n uintptr, multiply bool)

func x87Complex(dst, a, b, n uintptr)
