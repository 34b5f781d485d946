package reduce

// Every such processor has NEON.
const neon = noVectors + 1

func bestVectors() vectorSet { return neon }

// applyVectors runs a routine on a positive vectorPart. Hot.
func applyVectors(routine uint8, dst, a, b, n uintptr) { applyNEON(routine, dst, a, b, n) }

// vectorPart is how many of n bytes the routines take. Hot.
func (Kernel) vectorPart(n uintptr) uintptr { return n &^ (vectorBytes - 1) }

func (Kernel) locateVectors(uintptr, uintptr, uintptr, uintptr, bool) uintptr { return 0 }

// applyExtended leaves x86's long double to software.
func applyExtended(code, uintptr, uintptr, uintptr, uintptr) bool { return false }
