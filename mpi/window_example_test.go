package mpi_test

import (
	"errors"
	"fmt"
	"log"

	"github.com/weft/weft/mpi"
)

// Each rank writes its number into the next rank's slice.
func ExampleWindow_Fence() {
	err := mpi.Local(4, func(world *mpi.Comm) error {
		world.SetErrorHandler(mpi.AbortOnError)
		inbox := make([]int, 1)
		w, _ := mpi.NewWindow(world, inbox)
		_ = w.Fence()
		_ = w.Put([]int{world.Rank()}, (world.Rank()+1)%world.Size(), 0)
		_ = w.Fence()
		if world.Rank() == 0 {
			fmt.Println("rank 0 heard from rank", inbox[0])
		}
		return w.Free()
	})
	if err != nil {
		log.Fatal(err)
	}
	// Output: rank 0 heard from rank 3
}

// Ranks draw tasks from a counter at rank 0, and add their results to a total there.
func ExampleWindow() {
	const counter, total = 0, 1
	err := mpi.Local(4, func(world *mpi.Comm) error {
		w, err := mpi.AllocateWindow[int](world, 2)
		if err != nil {
			return err
		}
		for err = w.LockAll(); err == nil; {
			var task int
			if task, err = w.FetchAndOp(1, 0, counter, mpi.Sum[int]()); err != nil || task > 100 {
				break
			}
			err = w.Accumulate([]int{task * task}, 0, total, mpi.Sum[int]())
		}
		if err := errors.Join(err, w.UnlockAll(), world.Barrier(), w.Sync()); err != nil {
			return err
		}
		if world.Rank() == 0 {
			fmt.Println("the squares up to 100 add up to", w.Local()[total])
		}
		return w.Free()
	})
	if err != nil {
		log.Fatal(err)
	}
	// Output: the squares up to 100 add up to 338350
}

func ExampleAllocateSharedWindow() {
	err := mpi.Local(3, func(world *mpi.Comm) error {
		w, err := mpi.AllocateSharedWindow[float64](world, 2)
		if err != nil {
			return err
		}
		w.Local()[1] = float64(world.Rank()) / 4
		if err := w.Fence(); err != nil {
			return err
		}
		last, err := w.Shared(2)
		if world.Rank() == 0 {
			fmt.Println("rank 2 holds", last)
		}
		return errors.Join(err, w.Free())
	})
	if err != nil {
		log.Fatal(err)
	}
	// Output: rank 2 holds [0 0.5]
}
