package rma

import "unsafe"

// What assembly needs to do the commonest cases of TryPut, TryAdd and Flushed itself.
const (
	WindowTargets = unsafe.Offsetof(Window{}.targets)
	WindowSize    = unsafe.Offsetof(Window{}.size)
	WindowQuick   = unsafe.Offsetof(Window{}.quick)
	WindowEngine  = unsafe.Offsetof(Window{}.engine)
	WindowUpdates = unsafe.Offsetof(Window{}.updates)

	TargetBytes = unsafe.Sizeof(target{})
	TargetBase  = unsafe.Offsetof(target{}.base)
	TargetSize  = unsafe.Offsetof(target{}.size)
	TargetUnit  = unsafe.Offsetof(target{}.unit)
	TargetEpoch = unsafe.Offsetof(target{}.epoch)
	TargetWords = unsafe.Offsetof(target{}.words)
	TargetOpen  = unsafe.Offsetof(target{}.open)

	FirstPassiveEpoch = unchecked
	LockFreeRegime    = lockFree
)
