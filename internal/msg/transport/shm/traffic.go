package shm

// Traffic changes with each packet that is sent over the link or taken from it.
func (l *Link) Traffic() uint64 { return uint64(l.head) + uint64(l.next) }
