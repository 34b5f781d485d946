package mpi_test

import (
	"errors"
	"fmt"
	"log"

	"github.com/weft/weft/mpi"
)

// Rank 0 sends a column of its matrix, which rank 1 receives as a row.
func ExampleStrided() {
	err := mpi.Local(2, func(world *mpi.Comm) error {
		matrix := []int{
			1, 2, 3,
			4, 5, 6,
			7, 8, 9,
		}
		if world.Rank() == 0 {
			return mpi.Strided[int](3, 1, 3).Of(matrix[1:]).Send(world, 1, 0)
		}
		_, err := mpi.Recv(world, matrix[:3], 0, 0)
		fmt.Println(matrix)
		return err
	})
	if err != nil {
		log.Fatal(err)
	}
	// Output: [2 5 8 4 5 6 7 8 9]
}

// Each rank puts a block into the matrix in rank 0's window.
func ExampleSubarray() {
	err := mpi.Local(2, func(world *mpi.Comm) error {
		w, err := mpi.AllocateWindow[int](world, 3*4)
		if err != nil {
			return err
		}
		r := world.Rank()
		block := mpi.Subarray[int]([]int{3, 4}, []int{2, 2}, []int{r, 2 * r})
		err = errors.Join(w.Fence(), mpi.Whole([]int{r + 1, r + 1, r + 1, r + 1}).Put(w, 0, 0, block), w.Fence())
		for row := 0; row < 3 && r == 0; row++ {
			fmt.Println(w.Local()[4*row:][:4])
		}
		return errors.Join(err, w.Free())
	})
	if err != nil {
		log.Fatal(err)
	}
	// Output:
	// [1 1 0 0]
	// [1 1 2 2]
	// [0 0 2 2]
}

func ExampleComm_Meter() {
	err := mpi.Local(2, func(world *mpi.Comm) error {
		if world.Rank() == 1 {
			_, _, err := mpi.RecvSlice[float64](world, 0, 0)
			return err
		}
		sent, err := world.Meter("bytes_sent")
		if err != nil {
			return err
		}
		defer sent.Stop()
		err = mpi.Send(world, make([]float64, 100), 1, 0)
		fmt.Println(sent.Value())
		return err
	})
	if err != nil {
		log.Fatal(err)
	}
	// Output: 800
}
