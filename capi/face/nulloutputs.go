package face

import (
	"runtime"
	"unsafe"

	"github.com/weft/weft/internal/msg/file"
	"github.com/weft/weft/internal/msg/rma"
	"github.com/weft/weft/internal/sys"
)

// A rank that has nowhere to put what a collective makes still takes part, so that the others
// are not left waiting. A window or a file then fails at all ranks. A communicator is made,
// and freed again at this rank.

// constructor says which of a call's arguments are its outputs, from the first to the last.
type constructor struct {
	first, last uintptr
	refuse      func(m *communicator, why error) // nil if it makes a communicator
}

func constructorNamed(name string) (constructor, bool) {
	window := func(m *communicator, why error) { _, _ = rma.New(m.Comm, rma.Spec{Flavor: rma.Dynamic, Refusal: why}) }
	c, found := map[string]constructor{
		"MPI_Comm_dup": {1, 1, nil}, "MPI_Comm_dup_with_info": {2, 2, nil}, "MPI_Comm_idup": {1, 2, nil}, "MPI_Comm_idup_with_info": {2, 3, nil},
		"MPI_Comm_create": {2, 2, nil}, "MPI_Comm_create_group": {3, 3, nil}, "MPI_Comm_create_from_group": {4, 4, nil},
		"MPI_Comm_split": {3, 3, nil}, "MPI_Comm_split_type": {4, 4, nil}, "MPIX_Comm_shrink": {1, 1, nil},
		"MPI_Intercomm_create": {5, 5, nil}, "MPI_Intercomm_create_from_groups": {7, 7, nil}, "MPI_Intercomm_merge": {2, 2, nil},
		"MPI_Cart_create": {5, 5, nil}, "MPI_Cart_sub": {2, 2, nil}, "MPI_Graph_create": {5, 5, nil},
		"MPI_Dist_graph_create": {8, 8, nil}, "MPI_Dist_graph_create_adjacent": {9, 9, nil},
		"MPI_Comm_accept": {4, 4, nil}, "MPI_Comm_connect": {4, 4, nil}, "MPI_Comm_spawn": {6, 6, nil}, "MPI_Comm_spawn_multiple": {7, 7, nil},
		"MPI_Win_create": {5, 5, window}, "MPI_Win_create_c": {5, 5, window}, "MPI_Win_create_dynamic": {2, 2, window},
		"MPI_Win_allocate": {4, 5, window}, "MPI_Win_allocate_c": {4, 5, window},
		"MPI_Win_allocate_shared": {4, 5, window}, "MPI_Win_allocate_shared_c": {4, 5, window},
		"MPI_File_open": {4, 4, func(m *communicator, why error) { _ = file.Refuse(m.Comm, why) }},
	}[name]
	return c, found
}

// attend does a rejected call's part in its collective, if it is a constructor with a null
// output and its error will not end the job. The rejection is the error to report, whatever comes of that.
func (c *call) attend(why error) {
	made, found := constructorNamed(c.name())
	if !found || users.Load() == 0 || c.target == nil || c.word(made.first) != 0 && c.word(made.last) != 0 {
		return
	}
	if handler := c.target.errhandler(); handler.function == 0 && handler.handle != MPI_ERRORS_RETURN {
		return
	}
	if made.refuse != nil {
		m := comms.get(c.target.handle)
		if m == nil { // MPI_File_open's errors go to the null file
			m = comms.get(handle(c.word(0)))
		}
		if m != nil {
			made.refuse(m, why)
		}
		return
	}
	defer func() {
		if thrown := recover(); thrown != nil {
			if _, rejected := thrown.(rejection); !rejected {
				c.caught(thrown)
			}
		}
	}()
	outputs := new([2]handle)
	defer runtime.KeepAlive(outputs)
	for i := made.first; i <= made.last; i++ {
		*sys.At[uintptr](c.words + i*wordSize) = sys.HeapAddress(unsafe.Pointer(&outputs[(i-made.first)%2]))
	}
	// The duplicate of MPI_Comm_idup cannot be freed yet, and its request goes on by itself.
	if c.dispatch() == nil && made.first == made.last && comms.get(outputs[0]) != nil {
		_ = comms.get(outputs[0]).free()
	}
}
