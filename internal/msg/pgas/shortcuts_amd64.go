package pgas

// Shortcuts returns two functions with C's calling convention, or zeros. They are for single
// numbers, where even the trampoline would take longer than the access.
//
//	void *direct(const void *addr, size_t width, size_t pe, PE *p)  // Direct, if addr is aligned
//	bool quiet(PE *p)                                               // TryQuiet
func Shortcuts() (direct, quiet uintptr)
