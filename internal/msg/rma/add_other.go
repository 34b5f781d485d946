//go:build !amd64 || race

package rma

// TryAddWord is TryAdd for eight bytes and a goroutine.
func TryAddWord(w *Window, rank, disp int, operand uint64) (old uint64, ok bool) {
	return w.TryAdd(8, rank, int64(disp), operand)
}
