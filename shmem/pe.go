// Package shmem is OpenSHMEM 1.5 for Go: the processing elements (PEs) of a job make typed
// arrays together, and then each reads and changes the others' copies without their help.
//
// [Main] runs a program under oshrun or mpirun, [Local] runs a whole job in one process,
// as in a test, and [Run] makes PEs of the ranks of an MPI communicator.
//
// An access outside an array or to a PE that does not exist is a fault in the program, like
// an index outside a slice. It writes nothing and panics with an [*Error], as does a call
// that finds the job ended. Those three functions recover that panic in the PE's own goroutine.
//
// Any goroutine may access arrays. Allocations, and the collectives of one team, must be
// called by every PE that takes part, one at a time and in the same order.
package shmem

import (
	"errors"
	"fmt"

	"github.com/weft/weft/internal/job/pmi/wire"
	"github.com/weft/weft/internal/msg/comm"
	"github.com/weft/weft/internal/msg/pgas"
	"github.com/weft/weft/internal/msg/trail"
	"github.com/weft/weft/mpi"
)

// A PE is one processing element. Its embedded Team has all PEs.
type PE struct {
	*Team
	ranks []int32 // of the PEs in their job, if there is a profile
	calls *trail.Trail
	core  *pgas.PE
	world *mpi.Comm
	live  map[uintptr][]uintptr // the copies of each array, by its address
}

// An Error says which call failed at which PE.
type Error struct {
	PE   int
	Call string
	Err  error
}

// Error names the PE, the call and the cause.
func (e *Error) Error() string { return fmt.Sprintf("PE %d: shmem.%s: %v", e.PE, e.Call, e.Err) }

// Unwrap returns the cause.
func (e *Error) Unwrap() error { return e.Err }

// Errors that every PE of a call gets alike, and after which they can go on.
var (
	ErrNoRoom = pgas.ErrNoRoom // the symmetric heap cannot hold an array
	ErrShape  = pgas.ErrShape  // a split describes no team
)

func (pe *PE) must(call string, err error) {
	if err != nil {
		panic(&Error{pe.Me(), call, err})
	}
}

// report returns an error after which the PEs can go on, and panics with any other.
func (pe *PE) report(call string, err error) error {
	if errors.Is(err, ErrNoRoom) || errors.Is(err, ErrShape) {
		return &Error{pe.Me(), call, err}
	}
	pe.must(call, err)
	return nil
}

// Main runs body as this process's PE of the job that started it, or of a job of one.
// If body fails, Main prints why and ends the whole job with status 1. It is [mpi.Main]
// around [Run], so a process can call only one of the two.
func Main(body func(pe *PE) error) {
	mpi.Main(func(world *mpi.Comm) error { return Run(world, body) })
}

// Local runs a job in this process, with a goroutine for each PE, and returns its first failure.
func Local(size int, body func(pe *PE) error) error {
	err := mpi.Local(size, func(world *mpi.Comm) error { return Run(world, body) })
	if errors.Is(err, errSuccess) {
		return nil
	}
	return err
}

// Run runs body with the ranks of an intracommunicator as PEs, and then waits for all of
// them and frees their arrays. After an error the job must end, since others may be waiting.
func Run(world *mpi.Comm, body func(pe *PE) error) (err error) {
	if world == nil || comm.Unwrap(world).RemoteGroup() != nil {
		return &Error{-1, "Run", errors.New("it needs an intracommunicator")}
	}
	own, err := comm.Unwrap(world).Dup()
	pe := &PE{world: world, calls: comm.Unwrap(world).Trail(), live: map[uintptr][]uintptr{}}
	if err == nil {
		pe.core, err = pgas.Open(own, pgas.Image{}, nil)
	}
	if err != nil {
		return &Error{world.Rank(), "Run", err}
	}
	for i := 0; i < world.Size() && pe.calls.Meter() != nil; i++ {
		pe.ranks = append(pe.ranks, own.Group().At(i))
	}
	pe.Team = &Team{owner: pe, team: pe.core.World}
	defer func() {
		for _, copies := range pe.live {
			clear(copies) // so that a late access is an error
		}
		thrown := recover()
		if failure, ours := thrown.(*Error); ours {
			err = failure
		} else if thrown != nil {
			panic(thrown)
		}
	}()
	if err := body(pe); err != nil {
		return err
	}
	pe.must("Run", pe.core.Close())
	return nil
}

// Comm returns the communicator whose ranks the PEs are.
func (pe *PE) Comm() *mpi.Comm { return pe.world }

// Shared returns the team of the PEs whose arrays [Array.At] can return.
func (pe *PE) Shared() *Team { return pe.wrap(pe.core.Shared) }

// Fence makes this PE's updates so far reach each PE before its later ones.
func (pe *PE) Fence() {
	defer pe.calls.Enter().Leave()
	pe.must("Fence", pe.core.Fence())
}

// Quiet waits until all of this PE's operations have taken effect.
func (pe *PE) Quiet() {
	if !pe.core.TryQuiet() {
		pe.awaitQuiet()
	}
}

func (pe *PE) awaitQuiet() {
	defer pe.calls.Enter().Leave()
	pe.must("Quiet", pe.core.Quiet())
}

var errSuccess = errors.New(wire.GlobalExit)

// Exit ends the whole job with a status, and does not return. With 0 that is no failure.
func (pe *PE) Exit(status int) {
	defer pe.calls.Enter().Leave()
	if status == 0 {
		pe.world.Abort(0, errSuccess)
	}
	pe.world.Abort(status, errors.New("shmem.Exit"))
}
