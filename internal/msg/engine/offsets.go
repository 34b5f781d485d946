package engine

import "unsafe"

// Where in an Engine assembly finds what Stored writes, and what lock.sit needs if the
// callers are SerialThreads. They count as one caller, and so have the first seat.
const (
	StoredOffset   = unsafe.Offsetof(Engine{}.unfenced)
	CallersOffset  = unsafe.Offsetof(Engine{}.lock) + unsafe.Offsetof(lock{}.callers)
	FavouredOffset = unsafe.Offsetof(Engine{}.lock) + unsafe.Offsetof(lock{}.favoured)
	InsideOffset   = unsafe.Offsetof(Engine{}.lock) + unsafe.Offsetof(lock{}.seats) + FirstSeat*unsafe.Sizeof(seat{}) + unsafe.Offsetof(seat{}.inside)

	FirstSeat = 1
)
