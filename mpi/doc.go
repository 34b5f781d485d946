// Package mpi passes messages between the ranks of a job, with the semantics of
// the MPI standard. Its ranks can share a job with ranks written in C.
//
//	func main() {
//		mpi.Main(func(world *mpi.Comm) error {
//			total, err := mpi.AllreduceValue(world, world.Rank(), mpi.Sum[int]())
//			fmt.Println(total)
//			return err
//		})
//	}
//
// Start it with "weft run -n 4 .", or on its own as a job of one. Package mpitest
// runs ranks inside go test.
//
// # Buffers
//
// A buffer is a slice, and its length is the count. Its elements can have any type
// without pointers: numbers, booleans, and arrays and structs of them. A struct
// travels without its padding and its blank fields, as a C program's struct
// datatype does. Any other type is an [ErrType]; see [SendObject] for those.
//
// # Forms
//
// An operation comes in up to six forms, always named alike:
//
//	Bcast        blocks until the buffer can be used again
//	Ibcast       starts, and returns a Request to wait for
//	BcastInit    returns a Request that can be started many times
//	BcastValue   takes and returns single values
//	BcastSlice   returns new slices, so that receivers need not know the length
//	BcastObject  takes any value that encoding/gob can, and is much slower
//
// Blocking calls, and nonblocking sends and receives, allocate nothing for small
// messages in a buffer that is reused.
//
// # Collectives
//
// Every rank of a communicator must call its collectives in the same order, with
// lengths that agree. A buffer that only the root uses may be nil elsewhere.
// There is no MPI_IN_PLACE: pass the same memory as both buffers, as each call
// describes. Buffers must not overlap otherwise. A reduction gives the same bits
// on every rank and in every run.
//
// # Goroutines
//
// Any goroutine may call at any time. Goroutines that run collectives at once each
// need a communicator of their own, from [Comm.Dup]. A [Request] is for one
// goroutine at a time.
package mpi
