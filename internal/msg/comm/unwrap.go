package comm

// Unwrap returns the Comm in a communicator of package mpi, which sets it. So other Go
// faces share a process with that one, and its users see nothing of this package.
var Unwrap func(communicator any) *Comm
