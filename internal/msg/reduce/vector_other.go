package reduce

var routines [16][16]uint8

func applyVectors(uint8, uintptr, uintptr, uintptr, uintptr) bool { return false }

func applyExtended(code, uintptr, uintptr, uintptr, uintptr) bool { return false }
