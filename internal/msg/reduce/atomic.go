package reduce

import "github.com/weft/weft/internal/msg/datatype"

// AddsWords reports whether k adds integers, which processors can do atomically. Hot.
func (k Kernel) AddsWords() bool {
	return k.code() == sum && k.format() >= datatype.I8 && k.format() <= datatype.U64
}
