package partition

import (
	"cmp"
	"math/bits"
	"slices"
)

// Sort puts the keys after the first in the order in which OpenSM gives them
// indices, on which sites may have come to rely: by their low byte, then their
// high byte, and a limited key before its full twin.
func (k Keys) Sort() {
	slices.SortFunc(k.List[min(1, len(k.List)):], func(a, b uint16) int {
		return cmp.Or(cmp.Compare(bits.ReverseBytes16(a&keyMask), bits.ReverseBytes16(b&keyMask)), cmp.Compare(a, b))
	})
}

// Arrange returns the table that holds exactly the given keys and is as near to
// the present one as can be, and the keys for which it has no room.
//
// Queue pairs refer to keys by index. So a key that stays keeps its index, also
// when its membership changes, and the index of a key that goes is used again
// only when no other is free, lest a queue pair find itself in a new partition.
func (k Keys) Arrange(present []uint16) (table, noRoom []uint16) {
	table = make([]uint16, len(present))
	homeless := slices.Clone(k.List)
	if k.Pinned && len(table) > 0 {
		table[0], homeless = homeless[0], homeless[1:]
	}
	// Each pass places the keys that it can, in slots that fit less well than the last.
	for _, fits := range []func(old, key uint16) bool{
		func(old, key uint16) bool { return old == key },
		func(old, key uint16) bool { return old&keyMask == key&keyMask },
		func(old, _ uint16) bool { return old&keyMask == 0 },
		func(_, _ uint16) bool { return true },
	} {
		homeless = slices.DeleteFunc(homeless, func(key uint16) bool {
			for i, old := range present {
				if table[i] == 0 && fits(old, key) {
					table[i] = key
					return true
				}
			}
			return false
		})
	}
	return table, homeless
}
