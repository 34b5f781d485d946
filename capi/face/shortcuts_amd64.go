package face

import (
	"unsafe"

	"github.com/weft/weft/internal/msg/engine"
	"github.com/weft/weft/internal/msg/rma"
)

func shortcuts() (code [shortcutEntries]uintptr) {
	code[shortcutPut], code[shortcutFetchAndOp], code[shortcutWinFlush], code[shortcutWinFlushLocal] = shortcutCode()
	return code
}

func shortcutCode() (put, fetchAndOp, flush, flushLocal uintptr)

// For the assembly, which sees only this package's constants.
//
//nolint:unused // see above
const (
	listedWindows = unsafe.Offsetof(listed.windows)
	scalarBytes   = unsafe.Sizeof(scalars[0])
	scalarSize    = unsafe.Offsetof(scalars[0].size)
	scalarAddend  = unsafe.Offsetof(scalars[0].addend)

	windowTargets, windowSize, windowQuick, windowEngine = rma.WindowTargets, rma.WindowSize, rma.WindowQuick, rma.WindowEngine
	targetBytes, targetBase, targetSize, targetUnit      = rma.TargetBytes, rma.TargetBase, rma.TargetSize, rma.TargetUnit
	targetEpoch, targetOpen, firstPassiveEpoch           = rma.TargetEpoch, rma.TargetOpen, rma.FirstPassiveEpoch
	targetWords                                          = rma.TargetWords
	engineStored                                         = engine.StoredOffset
	windowUpdates, lockFreeRegime                        = rma.WindowUpdates, rma.LockFreeRegime
	engineCallers, engineFavoured, engineInside          = engine.CallersOffset, engine.FavouredOffset, engine.InsideOffset
	serialThreads, firstSeat                             = engine.SerialThreads, engine.FirstSeat
)
