package reduce

// Every such processor has NEON.
const neon = noVectors + 1

func bestVectors() vectorSet { return neon }

// applyVectors runs a routine on a positive multiple of vectorBytes. Hot.
func applyVectors(routine uint8, dst, a, b, n uintptr) { applyNEON(routine, dst, a, b, n) }

// applyExtended leaves x86's long double to software.
func applyExtended(code, uintptr, uintptr, uintptr, uintptr) bool { return false }
