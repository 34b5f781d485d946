//go:build !race

package rma

import "github.com/weft/weft/internal/msg/engine"

// TryAddWord is TryAdd for eight bytes and a goroutine. Nothing overlaps a locked instruction,
// so each of the others counts, and the compiler needs three times as many.
//
//go:noescape
func TryAddWord(w *Window, rank, disp int, operand uint64) (old uint64, ok bool)

//nolint:unused // the assembly sees only this package's constants
const engineFavoured, engineInside, engineCaller, firstSeat = engine.FavouredOffset, engine.InsideOffset, engine.CallerOffset, engine.FirstSeat
