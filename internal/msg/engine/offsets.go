package engine

import "unsafe"

// Where in an Engine assembly finds what Stored writes, and what lock.sit needs for the
// first seat. SerialThreads count as one caller, and so have that.
const (
	StoredOffset   = unsafe.Offsetof(Engine{}.unfenced)
	CallersOffset  = unsafe.Offsetof(Engine{}.lock) + unsafe.Offsetof(lock{}.callers)
	FavouredOffset = unsafe.Offsetof(Engine{}.lock) + unsafe.Offsetof(lock{}.favoured)
	CallerOffset   = InsideOffset - unsafe.Offsetof(seat{}.inside) + unsafe.Offsetof(seat{}.caller)
	InsideOffset   = unsafe.Offsetof(Engine{}.lock) + unsafe.Offsetof(lock{}.seats) + FirstSeat*unsafe.Sizeof(seat{}) + unsafe.Offsetof(seat{}.inside)

	FirstSeat = 1
)
