package face

import (
	"unsafe"

	"github.com/weft/weft/internal/msg/engine"
	"github.com/weft/weft/internal/msg/rma"
)

// generals are the front's functions that take the calls which a short cut does not.
var generals [shortcutEntries]uintptr //nolint:unused // the assembly reads it

func linkShortcuts(shortcuts *[shortcutEntries]uintptr) {
	generals = *shortcuts
	shortcuts[shortcutPut], shortcuts[shortcutFetchAndOp], shortcuts[shortcutWinFlush], shortcuts[shortcutWinFlushLocal] = shortcutCode()
}

func shortcutCode() (put, fetchAndOp, flush, flushLocal uintptr)

// For the assembly, which sees only this package's constants.
//
//nolint:unused // see above
const (
	tableChunks  = unsafe.Offsetof(windows.chunks)
	slotBytes    = unsafe.Sizeof(slot[window]{})
	slotHandle   = unsafe.Offsetof(slot[window]{}.handle)
	slotObject   = unsafe.Offsetof(slot[window]{}.object)
	scalarBytes  = unsafe.Sizeof(scalars[0])
	scalarSize   = unsafe.Offsetof(scalars[0].size)
	scalarAddend = unsafe.Offsetof(scalars[0].addend)

	windowTargets, windowSize, windowQuick, windowEngine = rma.WindowTargets, rma.WindowSize, rma.WindowQuick, rma.WindowEngine
	targetBytes, targetBase, targetSize, targetUnit      = rma.TargetBytes, rma.TargetBase, rma.TargetSize, rma.TargetUnit
	targetEpoch, targetOpen, firstPassiveEpoch           = rma.TargetEpoch, rma.TargetOpen, rma.FirstPassiveEpoch
	engineStored                                         = engine.StoredOffset
	windowUpdates, lockFreeRegime                        = rma.WindowUpdates, rma.LockFreeRegime
	engineCallers, engineFavoured, engineInside          = engine.CallersOffset, engine.FavouredOffset, engine.InsideOffset
	serialThreads, firstSeat                             = engine.SerialThreads, engine.FirstSeat
)
